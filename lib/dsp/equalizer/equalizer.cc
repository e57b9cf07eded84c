// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/equalizer.h"

#include "dsp/checks.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

receiver::estimator_factory factory_for(const equalizer_design& design)
{
    const filter_shape shape{
        in_range("num_taps", design.num_taps, 1, equalizer_design::max_taps),
        in_range("num_feedback_taps",
                 design.num_feedback_taps,
                 0,
                 equalizer_design::max_feedback_taps),
        in_range("sps", design.sps, 1, equalizer_design::max_sps)
    };
    return [shape, &design](const slicer& points, const symbol_schedule& schedule) {
        return std::make_unique<equalizer_estimator>(
            design.algorithm, shape, points, schedule);
    };
}

void check_tuning(const char* name, double value, double most, bool applies)
{
    require(applies || value == 0, name, "0 for this algorithm", value);
    in_range(name, value, 0, most);
}

/// Calls visit(user's index, own index, factor from own tap to user's) for every tap.
template <typename Visitor>
void for_each_tap(const filter& own,
                  const correction& with,
                  float constellation_scale,
                  Visitor visit)
{
    const filter_shape& shape = own.shape;
    const double step = with.carrier.frequency / static_cast<double>(shape.sps);
    const double newest = with.carrier.phase + step * static_cast<double>(own.delay);
    auto factor = std::polar<double>(with.gain * constellation_scale, -2 * pi * newest);
    const auto advance = std::polar(1.0, 2 * pi * step);
    for (index i = 0; i < shape.forward_taps; ++i, factor *= advance) {
        visit(i, shape.forward_taps - 1 - i, factor);
    }
    for (index i = 0; i < shape.feedback_taps; ++i) {
        visit(shape.forward_taps + i, shape.size() - 1 - i, 1.0);
    }
}

} // namespace

equalizer::equalizer(const equalizer_design& design, const equalizer_options& options)
    : receiver(
          design.sps, design.points, design.training_sequence, 0, factory_for(design)),
      d_algorithm(design.algorithm),
      d_estimator(static_cast<equalizer_estimator&>(estimator()))
{
    set_options(options);
}

void equalizer::set_options(const equalizer_options& options)
{
    in_range("decision_delay",
             options.decision_delay,
             -1,
             d_estimator.taps().shape.forward_taps - 1);
    check_tuning("kernel_width",
                 options.kernel_width,
                 1e12,
                 d_algorithm.cost == criterion::correntropy);
    check_tuning("step_size", options.step_size, 1e30, !d_algorithm.preconditioned);
    check_tuning(
        "forgetting_factor", options.forgetting_factor, 1, d_algorithm.preconditioned);
    receiver::set_options(options);
    d_estimator.set_options(options);
}

void equalizer::get_taps(complex* taps) const
{
    const filter& own = d_estimator.taps();
    for_each_tap(own,
                 current_correction(),
                 points().scale(),
                 [&](index user, index i, std::complex<double> factor) {
                     taps[user] = complex(std::complex<double>(own.taps[i]) * factor);
                 });
}

void equalizer::set_taps(const std::vector<complex>& taps)
{
    require(static_cast<index>(taps.size()) == num_taps(),
            "the length of taps",
            "num_taps + num_feedback_taps = " + std::to_string(num_taps()),
            taps.size());
    for (const complex tap : taps) {
        require(std::abs(tap) <= 1e18f, "taps", "finite and at most 1e18", tap);
    }
    start_from_given_taps(1 / points().scale());
    filter& own = d_estimator.taps();
    for_each_tap(own,
                 current_correction(),
                 points().scale(),
                 [&](index user, index i, std::complex<double> factor) {
                     own.taps.set(i, complex(std::complex<double>(taps[user]) / factor));
                 });
}

const complex* equalizer::errors()
{
    const segment& block = d_estimator.last_block();
    interleave(points().scale(), block.errors(), d_errors.data(), block.count());
    return d_errors.data();
}

} // namespace gr::robust::dsp
