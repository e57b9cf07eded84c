// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/sequence_estimator.h"

#include "dsp/receiver/link_thresholds.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

constexpr index order = noise_model::order;
/// Symbols that a step reads beyond its own: the look-ahead, after the steps that flush
/// the trellis.
constexpr index reach_symbols = search_model::max_span + search_model::max_ahead + 2;
constexpr index most_fit_symbols = 128;
constexpr index decision_depth = 64;
/// On noise no path stands out, so a search would keep all that it may. A DFE runs in its
/// place, and this effort now and then finds the way back into a signal.
constexpr index probing_effort = 4;
/// Below this share of the signal's power, silence is a candidate for a symbol.
constexpr float faded = 0.25f;
/// Symbols at the end of the look-ahead that show whether a burst is ending.
constexpr index ending_symbols = 6;
/// Times the signal's amplitude: where the look-ahead is clipped, and where samples are
/// before they are resampled, which spreads what is left of an impulse.
constexpr float look_ahead_limit = 1.7f;
constexpr float resampling_limit = 2.2f;
constexpr float longest_rebuild_interval = 512;
/// Times the noise. A fit keeps no first tap that is so weak.
constexpr float empty_tap = 0.05f;

} // namespace

sequence_estimator::sequence_estimator(index sps,
                                       const slicer& points,
                                       const symbol_schedule& schedule)
    : d_sps(sps),
      d_points(points),
      d_fit_symbols(std::min(schedule.length(), most_fit_symbols)),
      d_fit(sps, d_fit_symbols),
      d_tracker(sps),
      d_search(points.alphabet().points),
      d_path(sps,
             static_cast<index>(points.alphabet().points.size()),
             sequence_search::depth),
      d_block(sps, block_symbols),
      d_conditioner((block_symbols + reach_symbols) * sps),
      d_samples((block_symbols + reach_symbols) * sps),
      d_clipped(d_samples),
      d_sample_phases(sps, (block_symbols + reach_symbols) * sps),
      d_clipped_phases(d_sample_phases)
{
    if (schedule.is_plain()) {
        d_blind.emplace(sps, points);
    }
}

symbol_estimator::dimensions sequence_estimator::size() const
{
    return {
        reach_symbols * d_sps,           block_symbols, d_fit_symbols, fewest_training,
        d_blind ? d_blind->window() : 0, decision_depth
    };
}

void sequence_estimator::reset()
{
    d_tracker.reset();
    d_has_channel = false;
}

void sequence_estimator::begin_stream() { d_is_flushed = true; }

/// A short fit can take noise for an early path. The empty taps then slow the search many
/// times over, and only a new fit can remove them.
training_score sequence_estimator::score(const block_request& training)
{
    const bool starts_empty =
        d_sps == 1 && estimate().precursors() > 0 &&
        power_of(estimate().response(0)) < empty_tap * noise().law.scale;
    return starts_empty ? training_score{}
                        : d_fit.score(estimate(), training, d_model.resolution);
}

blind_score sequence_estimator::fit_blindly(const blind_request& window)
{
    blind_request request = window;
    request.running.run.limit = resampling_limit * std::sqrt(window.running.run.level);
    return d_blind->fit(request, estimate());
}

acquisition sequence_estimator::adopt(const channel& fitted, acquisition found)
{
    d_tracker.restart(fitted, found.error);
    d_model.build(estimate(), noise());
    found.error /= d_model.resolution;
    d_since_build = 0;
    d_has_channel = d_is_flushed = true;
    return found;
}

void sequence_estimator::prepare_path()
{
    d_path.discard(std::exchange(d_released, 0));
    if (std::exchange(d_is_flushed, false)) {
        d_search.restart();
        d_path.restart();
    }
    d_search.rewind();
}

block_report sequence_estimator::evaluate(const block_request& block)
{
    prepare_path();
    block_report report;
    report.count = d_evaluated = block.run.count;
    if (!d_has_channel) {
        fill_zeros(d_path.symbols() + d_path.size(), report.count);
        return report;
    }
    report.input_power = observe(block, report.count);
    const const_planar last =
        d_clipped +
        (report.count + std::max<index>(d_model.ahead, 8) - ending_symbols) * d_sps;
    const index samples = ending_symbols * d_sps;
    const float gain = block.correction.gain;
    search(block,
           report.count,
           real_inner(last, last, samples) < faded * static_cast<float>(samples) ||
               report.input_power * gain * gain < faded);
    measure(block, report);
    return report;
}

/// Finds the steps' observations. Returns the power of the clipped input.
float sequence_estimator::observe(const block_request& block, index count)
{
    const index first = -estimate().precursors() * d_sps - order;
    const index own = count * d_sps + order;
    const index length = (count + std::max<index>(d_model.ahead, 8)) * d_sps + order;
    const float amplitude = std::sqrt(block.signal_level);
    symbol_run run = block.run;
    run.limit = look_ahead_limit * amplitude;
    // The power is measured first, over the block's own samples alone.
    const float power =
        d_conditioner.load(run, block.correction, first, own, d_clipped).power;
    d_conditioner.load(run, block.correction, first, length, d_clipped);
    run.limit = (run.timing.is_nominal() ? 1e3f : resampling_limit) * amplitude;
    d_conditioner.load(run, block.correction, first, own, d_samples);

    d_sample_phases.load(d_samples, own);
    d_clipped_phases.load(d_clipped, length);
    d_observed.clear();
    for (index i = 0; i < d_model.observations(); ++i) {
        if (i < d_sps) {
            d_sample_phases.filter(d_model.whitener, order + 1, count, d_ahead, i);
        } else {
            d_clipped_phases.filter(d_model.ahead_filter(i - d_sps),
                                    d_model.ahead_samples(),
                                    count,
                                    d_ahead,
                                    d_sps);
        }
        for (index t = 0; t < count; ++t) {
            d_observed.set(t * search_model::width + i, d_ahead[t]);
        }
    }
    return power;
}

index sequence_estimator::effort_for(const block_request& block) const
{
    if (!block.may_be_noise || block.run.known) {
        return d_effort;
    }
    return block.is_probe ? std::min(d_effort, probing_effort) : 1;
}

/// Runs the search over the observed steps, and the PLL on its best path.
void sequence_estimator::search(const block_request& block,
                                index count,
                                bool may_be_silent)
{
    const index effort = effort_for(block);
    const index interval = block.loop != nullptr ? block.loop->tuned().interval : count;
    for (index start = 0; start < count; start += interval) {
        const index steps = std::min(interval, count - start);
        float lead = 0;
        for (index t = start; t < start + steps; ++t) {
            const planar observed = d_observed + t * search_model::width;
            if (block.loop != nullptr) {
                const float turns =
                    block.loop->phase() +
                    block.loop->frequency() * static_cast<float>(t - start);
                const complex turn = std::polar(1.0f, -two_pi * turns);
                for (index i = 0; i < d_model.observations(); ++i) {
                    observed.set(i, observed[i] * turn);
                }
            }
            for (index p = 0; p < d_sps; ++p) {
                d_path.whitened_end(p).set(t, observed[p]);
            }
            const auto known =
                block.run.known ? std::optional((*block.run.known)[t]) : std::nullopt;
            d_search.step(d_model, observed, known, may_be_silent, effort);
            d_dfe_outputs.set(t, d_search.dfe_output(d_model));
            for (index p = 0; block.loop != nullptr && p < d_sps; ++p) {
                const float unit = 1 / std::sqrt(d_model.energy);
                lead += block.loop->lead_of(observed[p] * unit,
                                            d_search.expected(d_model, p) * unit);
            }
        }
        if (block.loop != nullptr) {
            block.loop->update(lead / static_cast<float>(steps * d_sps), steps);
        }
    }
    d_search.trace(d_path.size() + count, d_path.symbols() + (d_path.size() + count));
}

/// Errors are those of the samples, on the scale of a symbol's.
void sequence_estimator::measure(const block_request& block, block_report& report)
{
    const index count = report.count;
    const channel& known = estimate();
    if (block.loop != nullptr) {
        block.loop->derotate(d_samples + order, count * d_sps, 0, d_sps);
    }
    // A step's samples belong to the symbol that is `precursors` older than its own.
    const const_planar symbols = d_path.symbols() + (d_path.size() - known.precursors());
    d_block.evaluate(known, symbols, d_samples + order, count);

    const float resolution = d_model.resolution;
    const float error = d_block.mean(
        [](const segment& rows) { return rows.recent_error(block_symbols); });
    report.error = error / resolution;
    report.turns_away =
        d_block[0].turns_away(thresholds::turned_away * block.typical_error * resolution);
    report.error_energy = d_block.mean([](const segment& rows) {
        return rows.error_energy();
    }) / resolution;
    report.symbol_power = real_inner(symbols, symbols, count) / static_cast<float>(count);
    report.gain_error =
        d_block.weigh(count < 8 ? block.typical_error * resolution : error);
    report.phase_variance = d_block.phase_variance();

    index silent = 0;
    const complex strongest = known.response(known.precursors() * d_sps);
    const complex inverse = std::conj(strongest) / (power_of(strongest) + 0.01f);
    for (index t = 0; t < count; ++t) {
        d_soft_symbols.set(t, symbols[t] + d_block[0].errors()[t] * inverse);
        silent += power_of(symbols[t]) == 0 ? 1 : 0;
    }
    // Silence explains a weak input well, but shows nothing of the link.
    if (2 * silent > count && power_of(d_points.nearest(0)) > 0) {
        report.error = 1;
    }
    report.silent = report.input_power == 0;
    report.decision_error = block.run.known ? 0 : dfe_error(count);
}

float sequence_estimator::dfe_error(index count)
{
    d_points.decide(d_dfe_outputs, count, d_dfe_decisions);
    alignas(64) std::array<float, block_symbols> powers{};
    for (index t = 0; t < count; ++t) {
        powers[t] = power_of(d_dfe_outputs[t] - d_dfe_decisions[t]);
    }
    return order_statistic(powers.data(), count, count / 2);
}

timing_error sequence_estimator::learn(const block_request& block, bool adapt)
{
    d_has_learnt = adapt;
    timing_error timing =
        d_tracker.learn(d_block, block.typical_error * d_model.resolution, adapt);
    timing.transitions =
        d_sps > 1 ? transitions(d_path.symbols() + d_path.size(), d_evaluated) : 0;
    return timing;
}

void sequence_estimator::commit()
{
    d_search.commit();
    d_path.extend(d_evaluated);
    if (!std::exchange(d_has_learnt, false)) {
        d_tracker.skip();
    } else if (static_cast<float>(d_since_build += d_evaluated) >=
               std::min(memory() / 2, longest_rebuild_interval)) {
        const float old_unit = d_model.whitener[order].real();
        d_model.build(estimate(), noise());
        d_path.rescale(d_model.whitener[order].real() / old_unit);
        d_since_build = 0;
    }
}

/// Flushes the trellis: the last symbols' echoes count, whatever follows them.
void sequence_estimator::flush(const block_request& rest)
{
    prepare_path();
    if (d_has_channel) {
        observe(rest, d_model.span);
        search(rest, d_model.span, true);
        d_path.extend(d_model.span);
    }
    d_is_flushed = true;
}

const_planar sequence_estimator::release(index count)
{
    d_path.discard(std::exchange(d_released, count));
    return d_path.symbols();
}

void sequence_estimator::soft_bits(const bit_labels& labels, float* out)
{
    if (d_has_channel) {
        d_path.soft_bits(d_model, d_points, labels, d_released, out);
    } else {
        std::fill_n(out, d_released * labels.bits(), 0.0f);
    }
}

} // namespace gr::robust::dsp
