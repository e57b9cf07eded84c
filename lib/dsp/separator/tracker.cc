// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/tracker.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

/// The weight of the newest block in each running mean.
constexpr float smoothing = 0.25f;
constexpr float longest_memory = 64; // blocks

/// |mean move|^2 over the mean |move|^2 is 1 on a steady drift. On a still channel it is at
/// most smoothing / (2 - smoothing) = 1 / 7 on average.
constexpr double still_below = 0.2;
constexpr double drifting_above = 0.4;
/// A move of this many times the usual power is a step in the channel.
constexpr double jump = 10;

/// A source has come or gone if its row's power is not within this of 1 block ago.
constexpr float power_range = 4;
/// Or if its edge has lost this much, and is no longer plainly an edge.
constexpr float lost_snr_db = 10;
constexpr float plain_edge_db = 15;
/// Above the counter's threshold, so that a weak source does not come and go.
constexpr float new_source_flatness = 1.3f;
/// A signature turns by less than this in a block, in radians squared.
constexpr double widest_turn = 0.04;
/// n |correlation|^2 between unrelated rows is rarely above this.
constexpr double chance_correlation = 12;

constexpr float notable_snr_change_db = 4;

} // namespace

tracker::tracker(index capacity) : d_profiler(capacity) {}

void tracker::start(const solution& fresh, float blocks)
{
    d_drift = 0;
    for (index i = 1; i <= fresh.dimensions(); ++i) {
        const float snr_db = fresh.state[i].profile.edge_snr_db;
        d_memory[i] = { blocks, small_row::Zero(fresh.rows.rows()), 0, snr_db, snr_db };
    }
}

bool tracker::recognizes(solution& current)
{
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
        if (!(now.power < power_range * last.power && now.power > last.power / power_range &&
              offset < now.power * 0.75f) ||
            (row.kind == source_kind::bounded &&
             now.edge_snr_db < std::min(usual_db - lost_snr_db, plain_edge_db))) {
            return false;
        }
        usual_db += smoothing * (now.edge_snr_db - usual_db);
    }
    return true;
}

bool tracker::row_memory::moves_steadily() const
{
    return mean_move.squaredNorm() > drifting_above * move_power;
}

double tracker::row_memory::gain_for(const small_row& move)
{
    const bool jumped = move_power > 0 && move.squaredNorm() > jump * move_power;
    const bool first = move_power == 0;
    mean_move += smoothing * (move - mean_move);
    move_power += smoothing * (move.squaredNorm() - move_power);
    if (jumped) {
        blocks = 1;
    } else if (moves_steadily()) {
        blocks = std::max(blocks / 2, 1.0f);
    } else if (!first && mean_move.squaredNorm() < still_below * move_power) {
        blocks = std::min(blocks + 1, longest_memory);
    }
    return 1 / blocks;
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
        averaged.row(i) += d_memory[i].gain_for(moves.row(i)) * change.row(i);
        moving = d_memory[i].moves_steadily() ? 1 : moving;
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
