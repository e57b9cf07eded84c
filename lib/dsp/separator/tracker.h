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

    /// True if a block need not be solved: the rows have long stood still, so that it
    /// would hardly move them, and they look in it as they usually do.
    bool can_coast(const row_set& inputs, solution& current);

    /// Before a block is solved: profiles its rows. False if one is no longer the source,
    /// or the noise, that it was.
    bool recognizes(solution& current);

    /// After it: moves the rows only part of the way from where they were. False if a
    /// source has turned so far that it must be another.
    bool average(solution& current);

    /// True if the channel moves too fast for more than a few blocks to be solved as one.
    bool drifting() const { return d_drift > 0.5f; }

    /// True once if a source's SNR has changed since this was last true, or the start.
    bool take_snr_change(const solution& current);

private:
    /// Tells a row's drift from the noise in its estimates, by its recent moves. Those
    /// are in units of the other rows.
    class drift_test
    {
    public:
        explicit drift_test(index rows = 0)
            : d_sum(small_row::Zero(rows)),
              d_energy(real_row::Zero(rows))
        {
        }

        /// The chance of so long a move on a still channel.
        double chance_of(const small_row& move) const;
        void add(const small_row& move);
        /// The chance there that the moves so far agree as well as they do.
        double chance_of_trend() const;
        bool has_history() const { return d_weight > 1; }

    private:
        using real_row =
            Eigen::Array<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, max_rows>;

        double for_any_direction(double chance) const;
        double moves() const { return d_weight * d_weight / d_square_weight; }

        small_row d_sum;
        real_row d_energy;
        double d_weight = 0;
        double d_square_weight = 0;
    };

    struct row_memory {
        float blocks = 1;
        drift_test drift;
        float growth = 1;  ///< of the memory, each block
        bool calm = false; ///< the last move gave no hint of a drift
        float snr_db = 0;
        float announced_snr_db = 0;

        /// Lengthens or shortens the memory. True if the row drifts.
        bool learn(const small_row& move);
    };

    static bool has_turned(const solution& current, const small_matrix& moves);

    row_profiler d_profiler;
    small_matrix d_last_basis;
    std::array<row_memory, max_rows> d_memory;
    float d_drift = 0;
    float d_coasted = 0; // blocks in a row
};

} // namespace gr::robust::dsp
