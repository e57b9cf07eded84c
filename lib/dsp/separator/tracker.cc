// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/tracker.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

/// The weight of the newest block in each running mean.
constexpr float smoothing = 0.25f;
constexpr float longest_memory = 64; // blocks

/// Each block, older moves fade by this.
constexpr double fading = 0.875;
/// The memory grows while a still channel explains the moves, shrinks once it hardly
/// does, and is dropped at a step in the channel.
constexpr double plausible = 0.1;
constexpr double unlikely = 0.005;
constexpr double implausible = 1e-4;
constexpr float shrinkage = 3;
/// A drift that has shown again and again is likely to go on, so the memory then grows
/// slowly for a while.
constexpr float slowest_growth = 0.03f;
constexpr float recovery = 1.05f;
constexpr double tiny = 1e-20;

/// A source has come or gone if its row's power is not within this of 1 block ago.
constexpr float power_range = 4;
/// Or if its edge has lost this much, and is no longer plainly an edge.
constexpr float lost_snr_db = 10;
constexpr float plain_edge_db = 15;
/// Above the counter's threshold, so that a weak source does not come and go.
constexpr float new_source_flatness = 1.3f;
/// A signature turns by less than this in a block, in radians squared.
constexpr double widest_turn = 0.04;

constexpr float notable_snr_change_db = 4;

/// One block in a row may go unsolved for so many in the memory, and this many at most.
constexpr float memory_per_coast = 8;
constexpr float longest_coast = 3;
/// None may after a move with less than this chance on a still channel.
constexpr double suspicious = 0.03;
constexpr float usual_power_range = 1.25f;

} // namespace

tracker::tracker(index capacity) : d_profiler(capacity) {}

void tracker::start(const solution& fresh, float blocks)
{
    d_drift = 0;
    for (index i = 1; i <= fresh.dimensions(); ++i) {
        const float snr_db = fresh.state[i].profile.edge_snr_db;
        d_memory[i] = { blocks, drift_test(fresh.rows.rows()), 1, false, snr_db, snr_db };
    }
}

bool tracker::can_coast(const row_set& inputs, solution& current)
{
    ++d_coasted;
    for (index i = 1; i <= current.dimensions(); ++i) {
        // A constellation's phase is followed from block to block.
        if (!d_memory[i].calm || d_memory[i].blocks < d_coasted * memory_per_coast ||
            current.state[i].alignment || d_coasted > longest_coast) {
            return false;
        }
    }
    current.rows.assign(inputs, small_matrix(current.basis()));
    for (index i = 1; i <= current.dimensions(); ++i) {
        const row_profile now = d_profiler.profile(current.rows, i);
        const float change = now.power / current.state[i].profile.power;
        if (now.bursty() ||
            !(change < usual_power_range && change > 1 / usual_power_range) ||
            (i <= current.sources &&
             now.edge_snr_db < d_memory[i].snr_db - notable_snr_change_db)) {
            return false;
        }
    }
    return true;
}

bool tracker::recognizes(solution& current)
{
    d_coasted = 0;
    d_last_basis = current.basis();
    const row_set& rows = current.rows;
    for (index i = 1; i <= current.dimensions(); ++i) {
        row_state& row = current.state[i];
        const row_profile now = d_profiler.profile(rows, i);
        const row_profile last = std::exchange(row.profile, now);
        if (i > current.sources || !row.evident) {
            // An IQ image is flat too, but it was so before.
            if (now.flatness(current.dimensions()) > new_source_flatness &&
                last.flatness(current.dimensions()) < 1 / new_source_flatness) {
                return false;
            }
            if (i > current.sources) {
                continue;
            }
        }
        const float offset =
            power_of(inner(rows.row(0), rows.row(i), rows.length()) / rows.count());
        float& usual_db = d_memory[i].snr_db;
        if (!(now.power < power_range * last.power &&
              now.power > last.power / power_range && offset < now.power * 0.75f) ||
            (row.kind == source_kind::bounded &&
             now.edge_snr_db < std::min(usual_db - lost_snr_db, plain_edge_db))) {
            return false;
        }
        usual_db += smoothing * (now.edge_snr_db - usual_db);
    }
    return true;
}

/// From the chance of the most telling direction (Bonferroni).
double tracker::drift_test::for_any_direction(double chance) const
{
    return chance * std::max<double>(static_cast<double>((d_energy > 0).count()), 1);
}

// Both chances are those of complex Gaussian moves of unknown power: an F and a beta law.
double tracker::drift_test::chance_of(const small_row& move) const
{
    if (d_weight == 0) {
        return 1;
    }
    const double excess = (move.array().abs2() / (d_energy + tiny)).maxCoeff() * d_weight;
    return for_any_direction(std::pow(1 + excess / moves(), -moves()));
}

void tracker::drift_test::add(const small_row& move)
{
    d_sum = fading * d_sum + move;
    d_energy = fading * d_energy + move.array().abs2();
    d_weight = fading * d_weight + 1;
    d_square_weight = fading * fading * d_square_weight + 1;
}

double tracker::drift_test::chance_of_trend() const
{
    const double agreement =
        (d_sum.array().abs2() / (d_energy + tiny)).maxCoeff() / d_weight;
    return for_any_direction(std::pow(std::max(1 - agreement, tiny), moves() - 1));
}

bool tracker::row_memory::learn(const small_row& move)
{
    const double surprise = drift.chance_of(move);
    drift.add(move);
    const double trend = drift.chance_of_trend();
    calm = std::min(surprise, trend) > suspicious;
    growth = std::min(growth * recovery, 1.0f);
    if (surprise < implausible) {
        blocks = 1;
    } else if (trend < unlikely) {
        blocks = std::max(blocks / shrinkage, 1.0f);
        growth = std::max(growth / 2, slowest_growth);
    } else if (trend > plausible && drift.has_history()) {
        blocks = std::min(blocks + growth, longest_memory);
    }
    return trend < unlikely;
}

/// What the rest has had to cancel of a source is the change in that source's signature.
bool tracker::has_turned(const solution& current, const small_matrix& moves)
{
    for (index j = 1; j <= current.sources; ++j) {
        double turn = 0;
        for (index i = current.sources + 1; i <= current.dimensions(); ++i) {
            const double by_chance =
                chance_correlation / (current.state[i].profile.independent_samples + 1);
            turn += (std::norm(moves(i, j) / (1.0 + moves(i, i))) - by_chance) *
                    current.signature(i).squaredNorm();
        }
        if (!(turn < widest_turn * current.signature(j).squaredNorm())) {
            return true;
        }
    }
    return false;
}

bool tracker::average(solution& current)
{
    const small_matrix change = current.basis() - d_last_basis;
    small_matrix moves = change.lazyProduct(current.mixing());
    if (has_turned(current, moves)) {
        return false;
    }
    moves.diagonal().setZero();
    // Moves within the rest change nothing that matters.
    const index rest = current.dimensions() - current.sources;
    moves.bottomRightCorner(rest, rest).setZero();
    small_matrix averaged = d_last_basis;
    float moving = 0;
    for (index i = 1; i <= current.dimensions(); ++i) {
        moving = d_memory[i].learn(moves.row(i)) ? 1 : moving;
        averaged.row(i) += change.row(i) / d_memory[i].blocks;
    }
    d_drift += smoothing * (moving - d_drift);
    current.rows.set_weights(averaged);
    current.invert();
    return current.mixing().allFinite();
}

bool tracker::take_snr_change(const solution& current)
{
    bool changed = false;
    for (index i = 1; i <= current.sources; ++i) {
        row_memory& row = d_memory[i];
        if (std::abs(row.snr_db - row.announced_snr_db) > notable_snr_change_db) {
            row.announced_snr_db = row.snr_db;
            changed = true;
        }
    }
    return changed;
}

} // namespace gr::robust::dsp
