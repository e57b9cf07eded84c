// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/sequence_search.h"

#include "dsp/checks.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

/// A path this far behind the best, in nats, does not come back.
constexpr float beam = 12.5f;
constexpr float never = 1e20f;
/// Known symbols take turns in the table's last slots. There are more than a history
/// holds.
constexpr index first_known = 192;
constexpr index known_slots = 64;

/// The bytes that decide a path's future. Paths that agree in them merge.
symbol_history state_mask(index span)
{
    symbol_history mask;
    for (index age = 0; age < std::max<index>(span - 1, 2); ++age) {
        mask = mask.pushed(0xff);
    }
    return mask;
}

/// Two states with one digest are rare enough to be taken for one.
std::uint64_t digest(const symbol_history& history, const symbol_history& mask)
{
    constexpr std::array<std::uint64_t, 4> odd_factors{
        0x9e3779b97f4a7c15U, 0xbf58476d1ce4e5b9U, 0x94d049bb133111ebU, 0xd6e8feb86659fd93U
    };
    std::uint64_t mixed = 0;
    for (std::size_t i = 0; i < mask.words.size(); ++i) {
        mixed += (history.words[i] & mask.words[i]) * odd_factors[i];
    }
    return mixed;
}

} // namespace

sequence_search::sequence_search(const std::vector<complex>& points)
    : d_num_points(static_cast<index>(
          in_range("constellation size", points.size(), 2, max_points))),
      d_silence(d_num_points),
      d_stride(padded(d_num_points + 1)),
      d_symbols(d_stride),
      d_penalties(d_stride),
      d_survivors(max_effort),
      d_next(max_effort),
      d_links(depth * max_effort),
      d_metrics(max_effort * d_stride),
      d_surges(d_metrics),
      d_ranks(d_metrics),
      d_keys(max_effort * d_stride + max_lanes)
{
    for (index a = 0; a < d_stride; ++a) {
        d_values[a] = a < d_num_points ? points[a] : 0;
        d_symbols.set(a, d_values[a]);
        d_penalties[a] = a < d_num_points ? 0 : never;
    }
    std::fill_n(d_known_penalties.data() + 1, max_lanes, never);
    d_committed.reserve(max_effort);
    restart();
}

void sequence_search::restart()
{
    d_survivors[0] = {};
    d_num_survivors = 1;
    for (index age = 0; age < search_model::max_span; ++age) {
        d_survivors[0].history = d_survivors[0].history.pushed(d_silence);
    }
    commit();
}

void sequence_search::commit()
{
    d_committed.assign(d_survivors.begin(), d_survivors.begin() + d_num_survivors);
    d_committed_steps = d_steps;
}

void sequence_search::rewind()
{
    std::copy(d_committed.begin(), d_committed.end(), d_survivors.begin());
    d_num_survivors = static_cast<index>(d_committed.size());
    d_steps = d_committed_steps;
}

complex sequence_search::expected(const search_model& model, index phase) const
{
    complex sample;
    for (index age = 0; age < model.span; ++age) {
        sample += d_values[d_survivors[0].history[age]] * model.column(age)[phase];
    }
    return sample;
}

complex sequence_search::dfe_output(const search_model& model) const
{
    complex matched;
    for (index i = 0; i <= model.sps; ++i) {
        matched += std::conj(model.columns[i]) * d_residual[i];
    }
    return matched / model.first_energy;
}

void sequence_search::step(const search_model& model,
                           const_planar observed,
                           std::optional<complex> known,
                           bool may_be_silent,
                           index effort)
{
    const auto row = static_cast<index>(d_steps % depth);
    const index known_slot = first_known + static_cast<index>(d_steps % known_slots);
    if (known) {
        d_known.set(0, *known);
        d_values[known_slot] = d_known_at[row] = *known;
    }
    // Going silent must be well founded. Staying so is free.
    const bool is_silent =
        d_survivors[0].history[0] == static_cast<std::size_t>(d_silence);
    const float to_be_silent = is_silent ? 0 : 3;
    d_penalties[d_silence] = may_be_silent ? to_be_silent : never;
    const branching branches{ model,
                              observed,
                              d_values.data(),
                              d_survivors.data(),
                              d_num_survivors,
                              known ? d_known : d_symbols,
                              (known ? d_known_penalties : d_penalties).data(),
                              known ? 1 : d_num_points + (may_be_silent ? 1 : 0),
                              d_stride };
    const index count = score_branches(
        branches,
        effort > 1 ? beam : 0,
        2 * effort,
        { d_metrics.data(), d_surges.data(), d_ranks.data(), d_keys.data(), d_residual });

    if (model.span != d_masked_span) {
        d_state_mask = state_mask(d_masked_span = model.span);
    }
    ++d_steps;
    ++d_tries;
    const float best = d_metrics[parent_of(d_keys[0]) * d_stride + symbol_of(d_keys[0])];
    index kept = 0;
    for (index n = 0; n < count && kept < effort; ++n) {
        const index parent = parent_of(d_keys[n]);
        const index at = parent * d_stride + symbol_of(d_keys[n]);
        const index symbol = known ? known_slot : symbol_of(d_keys[n]);
        survivor& path = d_next[kept];
        path.history = d_survivors[parent].history.pushed(symbol);
        path.metric = d_metrics[at] - best;
        path.surge = d_surges[at];
        d_links[row * max_effort + kept] = { static_cast<std::uint8_t>(parent),
                                             static_cast<std::uint8_t>(symbol) };
        // A hash table with one slot a bucket. What a collision evicts only misses a
        // merge.
        const std::uint64_t state = digest(path.history, d_state_mask);
        if (std::exchange(d_seen[state >> 54U], state + d_tries) != state + d_tries) {
            ++kept;
        }
    }
    d_num_survivors = kept;
    std::swap(d_survivors, d_next);
    d_traced[row] = -1;
}

void sequence_search::trace(index count, planar end)
{
    int path = 0;
    for (index age = 1; age <= count; ++age) {
        const auto row = static_cast<index>((d_steps - age) % depth);
        if (std::exchange(d_traced[row], path) == path) {
            return; // It has joined the path that was traced last.
        }
        const link& back = d_links[row * max_effort + path];
        end.set(-age,
                back.symbol >= first_known ? d_known_at[row] : d_values[back.symbol]);
        path = back.parent;
    }
}

} // namespace gr::robust::dsp
