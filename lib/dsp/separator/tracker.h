// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_profile.h"
#include "dsp/separator/solution.h"

namespace gr::robust::dsp {

/// Carries a solution from block to block. It notices when the sources have changed, and
/// otherwise averages each row over as many blocks as the channel holds still for.
class tracker
{
public:
    explicit tracker(index capacity);

    /// Starts from a fresh solution, which rests on so many blocks.
    void start(const solution& fresh, float blocks);

    /// Before a block is solved: profiles its rows. False if one is no longer the source,
    /// or the noise, that it was.
    bool recognizes(solution& current);

    /// After it: moves the rows only part of the way from where they were. False if a source
    /// has turned so far that it must be another.
    bool average(solution& current);

    /// True if the channel moves too fast for more than a few blocks to be solved as one.
    bool drifting() const { return d_drift > 0.5f; }

    /// True once if a source's SNR has changed since this was last true, or the start.
    bool take_snr_change(const solution& current);

private:
    struct row_memory {
        float blocks = 1;
        small_row mean_move; ///< in units of the other rows
        double move_power = 0;
        float snr_db = 0;
        float announced_snr_db = 0;

        /// Learns from a block's move, and returns the share of it to take.
        double gain_for(const small_row& move);
        bool moves_steadily() const;
    };

    static bool has_turned(const solution& current, const small_matrix& moves);

    row_profiler d_profiler;
    small_matrix d_last_basis;
    std::array<row_memory, max_rows> d_memory;
    float d_drift = 0;
};

} // namespace gr::robust::dsp
