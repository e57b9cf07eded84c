// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/tap_follower.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

tap_follower::tap_follower(index size, const settings& chosen)
    : d_settings(chosen),
      d_solver(size),
      d_taps(size),
      d_conjugate_input(size),
      d_settling(3 * size)
{
    std::fill_n(d_errors.data(), recent_errors, chosen.symbol_power); // as with zero taps
}

/// Returns the recent median. The past is dropped if that has leapt, or if the decisions
/// keep missing the training symbols: wrong taps can be content with their own decisions.
float tap_follower::observe(float error_power, bool missed)
{
    d_errors[d_next_error] = error_power;
    d_next_error = (d_next_error + 1) % recent_errors;
    const float median =
        order_statistic(d_errors.data(), recent_errors, recent_errors / 2);
    d_settling = std::max<index>(d_settling - 1, 0);
    d_share_missed += ((missed && d_settling == 0 ? 1.0f : 1e-6f) - d_share_missed) / 16;
    if (d_share_missed > 0.4f ||
        (d_settling == 0 &&
         recursive_solver::is_lost(median / d_settings.symbol_power,
                                   d_best_median / d_settings.symbol_power))) {
        d_solver.restart();
        d_best_median = median;
        d_share_missed = 0;
        d_settling = 3 * size();
    }
    d_best_median = std::max(std::min(median, 1.001f * d_best_median), 1e-12f);
    return median;
}

void tap_follower::update(complex* taps,
                          const complex* regressor,
                          complex error,
                          bool missed)
{
    // The newest entry is an input sample in the feedback equalizer too.
    if (std::any_of(regressor, regressor + size(), is_bad) ||
        std::abs(regressor[size() - 1]) < min_amplitude) {
        return;
    }
    Eigen::Map<Eigen::VectorXcf> shared(taps, size());
    if (is_bad(error)) {
        shared.setZero();
        d_solver.restart();
        return;
    }
    const float error_power = power_of(error);
    const error_weight kernel(
        d_settings.cost, observe(error_power, missed), d_settings.kernel_width);
    d_conjugate_input = Eigen::Map<const Eigen::VectorXcf>(regressor, size())
                            .conjugate()
                            .cast<std::complex<double>>();
    d_taps = shared.cast<std::complex<double>>();
    const index samples = (size() + 3) / 4;
    const double input_power =
        d_conjugate_input.tail(samples).squaredNorm() / static_cast<double>(samples);
    std::complex<double> remaining = error;
    if (const double energy = d_taps.squaredNorm(); !d_solver.started() && energy > 0) {
        // The solver holds on to the taps that it starts from, so they must suit the
        // level.
        const double gain = std::sqrt(d_settings.symbol_power / (input_power * energy));
        remaining += (1 - gain) * d_conjugate_input.dot(d_taps);
        d_taps *= gain;
    }
    d_solver.update(d_conjugate_input,
                    input_power,
                    remaining,
                    kernel.of(error_power),
                    d_settings.forgetting_factor,
                    d_taps);
    shared = d_taps.cast<complex>();
}

} // namespace gr::robust::dsp
