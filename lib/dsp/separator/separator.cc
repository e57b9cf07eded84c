// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/separator.h"

#include "dsp/checks.h"

#include <sstream>
#include <utility>

namespace gr::robust::dsp {
namespace {

/// A solution with a problem may be a false one, so it is redone this often.
constexpr index retry_blocks = 32;

std::vector<int> members(const unmixer::antenna_set& antennas)
{
    std::vector<int> list;
    for (int antenna = 0; antenna < max_antennas; ++antenna) {
        if (antennas[antenna]) {
            list.push_back(antenna);
        }
    }
    return list;
}

std::string describe(const separator_status& status, index evident, bool mixed)
{
    std::ostringstream text;
    const auto add = [&]() -> std::ostream& {
        return text << (text.tellp() > 0 ? "; " : "");
    };
    if (evident == 0) {
        add() << "no source found: the input is silent or looks Gaussian, as noise, OFDM "
                 "and "
                 "sums of many sources do";
    } else if (evident < status.num_sources) {
        add() << "only " << evident << " of " << status.num_sources
              << " sources stand out from Gaussian noise";
    } else if (mixed) {
        add()
            << "the outputs are still mixtures: there are more sources than antennas, or "
               "much noise, or the channel is not flat and steady";
    }
    for (const int antenna : status.dead_antennas) {
        add() << "antenna " << antenna << " is dead";
    }
    for (const int antenna : status.duplicated_antennas) {
        add() << "antenna " << antenna << " duplicates another";
    }
    return text.str();
}

} // namespace

separator::separator(index antennas,
                     index outputs,
                     index block_size,
                     const source_hints& hints)
    : d_antennas(in_range("num_inputs", antennas, 2, max_antennas)),
      d_block_size(in_range(
          "block_size", block_size, unmixer::fewest_samples(antennas), max_block_size)),
      d_inputs(antennas + 1, block_size),
      d_solution(antennas, block_size, hints),
      d_map(antennas, in_range("num_outputs", outputs, 1, antennas)),
      d_mixed(block_size),
      d_outputs(outputs * padded(block_size))
{
}

void separator::reset()
{
    d_started = false;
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

bool separator::keeps_tracking()
{
    const auto& [sources, mixed, dead, duplicated] = d_state;
    const bool doubtful = sources == 0 || mixed || dead.any() || duplicated.any();
    return d_started && !(doubtful && --d_blocks_to_retry <= 0) &&
           d_solution.track(d_inputs);
}

void separator::solve(index sources)
{
    close_block();
    // What is left of a block that is mostly missing would be worse than the last
    // solution.
    const index fewest =
        std::max(unmixer::fewest_samples(d_antennas), d_started ? d_block_size / 2 : 0);
    if (d_inputs.count() >= static_cast<float>(fewest)) {
        if (sources > 0 || !keeps_tracking()) {
            d_solution.acquire(d_inputs, sources);
            d_map.match(d_solution);
            d_started = d_solution.basis().rows() > 1;
            d_blocks_to_retry = retry_blocks;
            ++d_counts.restarts;
        }
        d_map.follow(d_solution);
        const auto state = std::tuple(d_solution.evident_sources(),
                                      d_solution.mixed(),
                                      d_solution.dead(),
                                      d_solution.duplicated());
        d_changes += std::exchange(d_state, state) != state ? 1 : 0;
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
        now.snr_db.push_back(row > 0 ? d_solution.profile(row).snr_db : 0);
    }
    now.offset.resize(d_antennas);
    index evident = 0;
    if (d_started) {
        const auto constants =
            d_solution.basis().col(0).tail(d_solution.basis().rows() - 1);
        const small_row offset = -d_solution.mixing().lazyProduct(constants).transpose();
        std::copy(offset.begin(), offset.end(), now.offset.begin());
        now.num_sources = static_cast<int>(d_solution.sources());
        now.dead_antennas = members(d_solution.dead());
        now.duplicated_antennas = members(d_solution.duplicated());
        evident = d_solution.evident_sources();
    }
    now.separated = evident > 0 && evident == now.num_sources && !d_solution.mixed();
    now.problem = describe(now, evident, d_solution.mixed());
    return now;
}

} // namespace gr::robust::dsp
