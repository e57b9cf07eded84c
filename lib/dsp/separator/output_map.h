// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/solution.h"

namespace gr::robust::dsp {

/// Keeps each source on its output, with its phase and level, from block to block.
///
/// A source is known by its signature: how the antennas receive it. An output remembers
/// that while its source is off, and keeps listening in that direction. The other outputs
/// carry what is left.
class output_map
{
public:
    /// At most `most_sources` outputs carry a source. If output 0 is `reserved`, only the
    /// wanted source takes it while there is another.
    output_map(index inputs, index outputs, index most_sources, bool reserved);

    void forget();

    /// After a fresh start: gives each source an output, and its old phase and level.
    /// If outputs are short, those that are `repeats` of others go without.
    void match(solution& result, row_mask repeats);

    /// Moves a source to output 0.
    void pin(index row, solution& result);

    /// True if output 0 carries the source that was last pinned.
    bool carries_wanted() const { return d_pinned && d_outputs[0].row > 0; }

    /// After every block: steadies the levels and renews the matrix. The signatures of a
    /// solution that is not `trusted` replace none that are known.
    void follow(solution& result, bool trusted);

    /// An output a row. Column 0 is the constant's.
    const small_matrix& matrix() const { return d_matrix; }

    /// The solution's row on an output, or 0 if it carries no source.
    index row_on(index output) const { return d_outputs[output].row; }

private:
    struct output_state {
        index row = 0;
        small_row signature;   ///< empty if the output has had no source
        bool newcomer = false; ///< the row is not the signature's, and may not last
        int wandering = 0;     ///< blocks until its source counts as one of steady level
        float power = 1;       ///< a running mean
    };
    using score_table =
        Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, max_rows, max_rows>;

    score_table likeness(const solution& result) const;
    static void restore_gain(const output_state& output, solution& result);
    static void steady_level(output_state& output, solution& result);
    void fill_spare_outputs(const solution& result);

    index d_most_sources;
    bool d_reserved;
    bool d_pinned = false;
    double d_spare_gain = 0;
    small_matrix d_matrix;
    std::vector<output_state> d_outputs;
};

} // namespace gr::robust::dsp
