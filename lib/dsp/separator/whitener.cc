// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/whitener.h"

namespace gr::robust::dsp {
namespace {

/// Impulses stand out better the whiter the rows are, and the rows whiten without them.
constexpr int whitening_rounds = 3;

/// No impulsive noise puts this share of the samples so far out.
constexpr float most_impulses = 0.15f;
/// Fewer samples do not show a direction.
constexpr index fewest_pulses = 16;
/// With a tail no heavier than Cauchy's, most impulses are within this of the limit.
constexpr float far_out = 4;
/// A direction holds the pulses if they raise its power by this.
constexpr double raised = 4;

/// The quietest tenth of the cells sets the floor, and noise stays within this of it.
constexpr index floor_rank = 10;
constexpr float busy_level = 2.5f;
/// Cells kept on each side of a burst, for its edges and for the DC offset.
constexpr index idle_margin = 4;
/// Receivers' noise powers differ by less than this.
constexpr double noise_spread = 4;

} // namespace

whitener::whitener(index capacity)
    : d_impulses(capacity),
      d_kept(cells_in(capacity) * cell),
      d_idle(d_kept),
      d_levels(cells_in(capacity))
{
}

void whitener::orthonormalize(const row_set& inputs, const float* kept, solution& result)
{
    row_set& rows = result.rows;
    rows.assign(inputs, inputs.weights());
    rows.drop(kept);
    result.used.reset();
    result.duplicated.reset();
    for (index i = 1, input = 0; input < result.inputs(); ++input) {
        if (rows.count() > 1 && rows.orthonormalize(i) > 0) {
            result.used[input] = true;
            ++i;
            continue;
        }
        // What made the row vanish names its twin. A constant needs no other input.
        const auto others = rows.weights().row(i).segment(1, input).cwiseAbs();
        result.duplicated[input] = (others.array() > 1e-3 * others.sum()).count() == 1;
        small_matrix fewer = rows.weights().topRows(rows.rows() - 1);
        fewer.bottomRows(fewer.rows() - i) = rows.weights().bottomRows(fewer.rows() - i);
        rows.reassign(inputs, fewer);
    }
}

bool whitener::whiten(const row_set& inputs, solution& result)
{
    result.sources = 0;
    result.correlated = false;
    result.state.fill({});
    d_idle_noise.reset();
    row_set& rows = result.rows;
    rows.set_weights(inputs.weights());
    index marked = 0;
    for (int round = 0; round < whitening_rounds; ++round) {
        rows.assign(inputs, small_matrix(rows.weights()));
        marked = d_impulses.mark(rows);
        const bool pulses = round == whitening_rounds - 1 && are_pulses(rows, marked);
        marked = pulses ? 0 : marked;
        orthonormalize(inputs, pulses ? inputs.present() : d_impulses.kept(), result);
        if (result.dimensions() == 0) {
            return false;
        }
    }
    result.impulse_share = static_cast<float>(marked) / inputs.count();
    drop_idle_stretches(inputs, result);
    return result.dimensions() > 0;
}

/// Impulses that are too many for noise, or that stand clear of it in a few directions
/// only, are a source: a radar, on-off keying, or a very short burst.
bool whitener::are_pulses(const row_set& rows, index marked) const
{
    if (marked < fewest_pulses) {
        return false;
    }
    if (static_cast<float>(marked) > most_impulses * rows.count()) {
        return true;
    }
    const index dimensions = rows.rows() - 1;
    small_matrix covariance = small_matrix::Zero(dimensions, dimensions);
    small_row sample(dimensions);
    index clear = 0;
    for (index t = 0; t < rows.length(); ++t) {
        if (d_impulses.kept()[t] > 0) {
            continue;
        }
        clear += d_impulses.power(t) > far_out * d_impulses.limit(t / cell) ? 1 : 0;
        for (index i = 0; i < dimensions; ++i) {
            sample[i] = rows.row(i + 1)[t];
        }
        covariance += sample.adjoint().lazyProduct(sample) / static_cast<double>(marked);
    }
    return 3 * clear > 2 * marked && covariance.allFinite() &&
           2 * (eigensystem(covariance).values.array() > raised).count() <= dimensions;
}

/// False unless there are both idle cells and busy ones.
bool whitener::mark_idle_cells(index cells)
{
    index heard = 0;
    for (index c = 0; c < cells; ++c) {
        d_levels[heard] = d_impulses.lasting_level(c);
        heard += d_levels[heard] > 0 ? 1 : 0;
    }
    float* floor = d_levels.data() + heard / floor_rank;
    std::nth_element(d_levels.data(), floor, d_levels.data() + heard);
    std::copy_n(d_kept.data(), cells * cell, d_idle.data());
    bool busy = false;
    for (index c = 0; c < cells; ++c) {
        if (d_impulses.lasting_level(c) > busy_level * *floor) {
            busy = true;
            std::fill(d_idle.data() + std::max<index>(c - idle_margin, 0) * cell,
                      d_idle.data() + std::min(c + idle_margin + 1, cells) * cell,
                      0.0f);
        }
    }
    return busy && std::count(d_idle.data(), d_idle.data() + cells * cell, 1.0f) >
                       idle_margin * cell;
}

/// Noise between the bursts would outweigh them. The quiet cells are idle if they hold no
/// signal, not even a weak and steady one.
void whitener::drop_idle_stretches(const row_set& inputs, solution& result)
{
    row_set& rows = result.rows;
    const index length = rows.padded_length();
    std::copy_n(rows.present(), length, d_kept.data());
    result.invert();
    const small_matrix white = rows.weights();
    small_matrix centred = inputs.weights();
    centred.col(0).tail(result.inputs()) = -result.signature(0);
    rows.reassign(inputs, centred);
    d_impulses.measure(rows);
    if (!mark_idle_cells(length / cell)) {
        rows.reassign(inputs, white);
        return;
    }
    orthonormalize(inputs, d_idle.data(), result);
    if (result.dimensions() > 0 && common_signals(rows, rows.count()) == 0 &&
        result.spread_of_the_rest() < noise_spread) {
        d_idle_noise = 1 / result.noise_gain(1);
        for (index t = 0; t < length; ++t) {
            d_kept[t] -= d_idle[t];
        }
    }
    orthonormalize(inputs, d_kept.data(), result);
}

void whitener::admit(const row_set& inputs, solution& result)
{
    result.rows.assign(inputs, small_matrix(result.basis()));
    const index marked =
        d_impulses.mark(result.rows, result.rows_of(source_kind::sparse));
    result.impulse_share =
        static_cast<float>(marked) / static_cast<float>(inputs.length());
    if (marked > 0) {
        result.rows.drop(d_impulses.kept());
    }
}

} // namespace gr::robust::dsp
