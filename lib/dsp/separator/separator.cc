// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/separator.h"

#include "dsp/checks.h"

#include <iomanip>
#include <sstream>
#include <utility>

namespace gr::robust::dsp {
namespace {

/// A review looks at so many samples; the first after a restart at fewer, to come sooner.
constexpr index history_size = 16384;
constexpr index first_review_size = 4096;
/// Reviews are this many histories apart, unless an SNR changes.
constexpr index review_period = 8;
/// Solving the history costs as much as tracking through several periods. So it is done
/// at reviews 1, 2, 4 and 8, and then at every 16th.
constexpr std::uint64_t longest_retry = 16;

bool is_retry(std::uint64_t review)
{
    return (review & (review - 1)) == 0 || review % longest_retry == 0;
}

std::vector<int> members(const solution::input_set& antennas)
{
    std::vector<int> list;
    for (int antenna = 0; antenna < max_antennas; ++antenna) {
        if (antennas[antenna]) {
            list.push_back(antenna);
        }
    }
    return list;
}

} // namespace

separator::separator(index antennas,
                     index outputs,
                     index block_size,
                     const source_hints& hints,
                     bool one_block)
    : d_antennas(in_range("num_inputs", antennas, 2, max_antennas)),
      d_block_size(
          in_range("block_size", block_size, fewest_samples(antennas), max_block_size)),
      d_capacity(one_block ? block_size : std::max(block_size, history_size)),
      d_num_sources(in_range("num_sources", hints.num_sources, 0, antennas)),
      d_inputs(antennas + 1, block_size),
      d_solution(antennas, d_capacity),
      d_whitener(d_capacity),
      d_solver(d_capacity),
      d_counter(d_capacity, d_solver),
      d_refiner(hints, d_capacity, d_solver),
      d_tracker(block_size),
      d_assessor(antennas, d_capacity),
      d_wanted(hints, antennas, d_capacity),
      d_map(antennas,
            in_range("num_outputs", outputs, 1, antennas),
            d_num_sources > 0 ? d_num_sources : antennas,
            d_wanted.given()),
      d_past_inputs(antennas + 1, one_block ? 0 : d_capacity),
      d_past_rows(d_past_inputs),
      d_mixed(cells_in(block_size) * cell),
      d_outputs(outputs * padded(block_size))
{
}

void separator::reset()
{
    d_started = false;
    d_assessment = {};
    d_map.forget();
}

index separator::push(const complex* const* antennas, index count)
{
    count = std::min(count, d_block_size - d_filled);
    float* present = d_inputs.row(0).re + d_filled;
    std::fill_n(present, count, 1.0f);
    for (index antenna = 0; antenna < d_antennas; ++antenna) {
        const index bad =
            split_clean(antennas[antenna], count, d_inputs.row(antenna + 1) + d_filled);
        d_counts.bad_samples += bad;
        for (index t = 0; bad > 0 && t < count; ++t) {
            present[t] *= is_bad(antennas[antenna][t]) ? 0.0f : 1.0f;
        }
    }
    d_filled += count;
    return count;
}

/// A sample is missing if it is bad on one antenna, or zero on all.
void separator::close_block()
{
    d_inputs.become_inputs(d_antennas + 1, std::exchange(d_filled, 0));
    d_inputs.drop_silence();
}

/// From the last solution. False if that no longer describes the input.
bool separator::track()
{
    // The history takes only blocks whose impulses have been left out.
    if (d_samples_to_skip <= 0 || !d_tracker.can_coast(d_inputs, d_solution)) {
        d_whitener.admit(d_inputs, d_solution);
        if (2 * d_solution.rows.count() <
                static_cast<float>(fewest_samples(d_antennas)) ||
            !d_tracker.recognizes(d_solution) || !d_solver.follow(d_solution)) {
            return false;
        }
        d_refiner.refine(d_solution);
        if (!d_tracker.average(d_solution)) {
            return false;
        }
    }
    if (d_wanted.needs_every_block() && !d_map.carries_wanted()) {
        if (const index row = d_wanted.find(d_solution, true); row > 0) {
            d_map.pin(row, d_solution);
        }
    }
    return true;
}

/// From nothing.
void separator::acquire(const row_set& inputs)
{
    d_started = d_whitener.whiten(inputs, d_solution);
    if (d_started) {
        d_counter.count(inputs, d_solution, d_num_sources, d_whitener.idle_noise());
        d_solver.solve(inputs, d_solution);
        d_counter.add_sources_above_the_noise(d_solution);
        d_refiner.refine(d_solution);
    }
    d_solution.invert();
    d_assessment = d_assessor.assess(inputs, d_solution.rows, d_solution);
    d_map.match(d_solution, d_assessment.repeats);
    if (const index row = d_wanted.find(d_solution, false); row > 0) {
        d_map.pin(row, d_solution);
    }
    d_tracker.start(d_solution,
                    std::max(inputs.count() / static_cast<float>(d_block_size), 1.0f));
}

void separator::restart()
{
    const assessment last = d_assessment;
    acquire(d_inputs);
    // One block is too short to show that the sources are no longer mixed.
    if (d_block_size < first_review_size && last.evident == d_assessment.evident &&
        d_reviews > 0) {
        d_assessment.mixed = d_assessment.mixed || last.mixed;
    }
    ++d_counts.restarts;
    d_reviews = 0;
    d_samples_to_skip = 0;
    d_past_inputs.clear();
    d_past_rows.clear();
}

void separator::remember_block()
{
    const bool changed = d_tracker.take_snr_change(d_solution);
    if (d_samples_to_skip > 0) {
        d_samples_to_skip = changed ? 0 : d_samples_to_skip - d_inputs.length();
        return;
    }
    d_past_inputs.append(d_inputs);
    d_past_rows.append(d_solution.rows);
}

/// Many blocks show what one cannot: a weak source, a slight flatness, a mixture, a skew.
void separator::review()
{
    const index gathered = d_past_inputs.length();
    const bool full = gathered + d_block_size > d_capacity;
    if (!full && (d_reviews > 0 || gathered < first_review_size)) {
        return;
    }
    ++d_reviews;
    d_assessment = d_assessor.assess(d_past_inputs, d_past_rows, d_solution);
    const bool doubtful =
        !d_assessment.separated() || d_solution.dimensions() < d_antennas;
    const bool all_bounded =
        static_cast<index>(d_solution.rows_of(source_kind::bounded).count()) ==
        d_solution.dimensions();
    if (is_retry(d_reviews) && gathered > d_block_size && !d_tracker.drifting() &&
        (doubtful || !all_bounded)) {
        acquire(d_past_inputs);
        d_past_rows.clear();
        d_past_rows.append(d_solution.rows);
    } else if (is_retry(d_reviews) && d_reviews > 1 && doubtful) {
        const assessment reviewed = d_assessment;
        acquire(d_inputs);
        d_assessment.mixed = d_assessment.mixed || reviewed.mixed;
    }
    if (full) {
        d_samples_to_skip = (review_period - 1) * history_size;
        d_past_inputs.clear();
        d_past_rows.clear();
    }
}

void separator::solve()
{
    close_block();
    // A block that is mostly missing would give a worse solution than the last.
    const index fewest =
        std::max(fewest_samples(d_antennas), d_started ? d_block_size / 2 : 0);
    if (d_inputs.count() >= static_cast<float>(fewest)) {
        const auto summary = [&] {
            return std::pair(d_assessment.verdict(), d_map.carries_wanted());
        };
        const auto before = summary();
        if (d_started && track()) {
            remember_block();
            review();
        } else {
            restart();
        }
        d_map.follow(d_solution, d_assessment.separated());
        d_changes += summary() != before ? 1 : 0;
    }
    write_outputs();
}

void separator::apply()
{
    close_block();
    write_outputs();
}

void separator::write_outputs()
{
    for (index i = 0; i < d_map.matrix().rows(); ++i) {
        d_inputs.mix(d_map.matrix().row(i), d_mixed);
        interleave(
            1, d_mixed, d_outputs.data() + i * padded(d_block_size), d_inputs.length());
    }
    d_counts.samples += d_inputs.length();
    d_counts.samples_with_a_source += d_assessment.evident > 0 ? d_inputs.length() : 0;
}

std::string separator::problem(const separator_status& status) const
{
    std::ostringstream text;
    const auto add = [&]() -> std::ostream& {
        return text << (text.tellp() > 0 ? "; " : "");
    };
    const assessment& found = d_assessment;
    for (const int antenna : members(found.skewed)) {
        const float skew = found.skew[antenna];
        add() << "antenna " << antenna << " is " << std::fixed << std::setprecision(1)
              << std::abs(skew) << " samples " << (skew > 0 ? "late" : "early");
    }
    if (found.evident == 0) {
        add() << "no source found: the input is silent, or like the receivers' own noise";
    } else if (found.evident < status.num_sources) {
        add() << "only " << found.evident << " of " << status.num_sources
              << " sources stand out from the noise";
    } else if (found.copied && found.skewed.none()) {
        add() << "the outputs hold one signal at several delays: the channel has echoes";
    } else if (found.mixed) {
        add()
            << "the outputs are still mixtures: there are more sources than antennas, or "
               "the channel is not flat and steady";
    } else if (found.unresolved && !found.smeared) {
        add() << "some outputs may be mixtures: Gaussian signals, such as OFDM, noise or "
                 "sums of many sources, cannot be told from each other";
    }
    if (d_wanted.given() && found.evident > 0 && !status.wanted_found) {
        add() << "the wanted signal is not found";
    }
    for (const int antenna : status.dead_antennas) {
        add() << "antenna " << antenna << " is dead";
    }
    for (const int antenna : status.duplicated_antennas) {
        add() << "antenna " << antenna << " duplicates another";
    }
    return text.str();
}

separator_status separator::status() const
{
    separator_status now = d_counts;
    const small_matrix& matrix = d_map.matrix();
    for (index i = 0; i < matrix.rows(); ++i) {
        for (const std::complex<double> weight : matrix.row(i).tail(d_antennas)) {
            now.matrix.emplace_back(weight);
        }
        const index row = d_map.row_on(i);
        now.active.push_back(row > 0 ? 1 : 0);
        now.snr_db.push_back(row > 0 ? d_assessment.snr_db[row] : 0);
    }
    now.offset.resize(d_antennas);
    if (d_started) {
        const auto offset = d_solution.signature(0);
        std::copy(offset.begin(), offset.end(), now.offset.begin());
        now.num_sources = static_cast<int>(
            d_num_sources > 0 ? std::min(d_num_sources, d_solution.sources)
                              : d_solution.sources);
        now.dead_antennas = members(d_assessment.dead);
        now.duplicated_antennas = members(d_assessment.duplicated);
    }
    now.skew.assign(d_assessment.skew.begin(), d_assessment.skew.begin() + d_antennas);
    now.wanted_found = d_map.carries_wanted();
    now.separated = d_assessment.separated() && d_assessment.evident >= now.num_sources;
    now.problem = problem(now);
    return now;
}

} // namespace gr::robust::dsp
