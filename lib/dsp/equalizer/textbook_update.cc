// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/textbook_update.h"

namespace gr::robust::dsp {

textbook_update::textbook_update(const filter_shape& shape, bool preconditioned)
    : d_shape(shape),
      d_preconditioned(preconditioned),
      d_regressor(shape.size()),
      d_taps(shape.size()),
      d_conjugate_input(shape.size()),
      d_gain(shape.size())
{
    if (preconditioned) {
        d_inverse.resize(shape.size(), shape.size());
    }
}

bool textbook_update::run(segment& block,
                          const symbol_run& symbols,
                          const slicer& points,
                          const error_weight& weight,
                          double rate,
                          planar taps)
{
    for (index i = 0; i < d_shape.size(); ++i) {
        d_taps[i] = taps[i];
    }
    for (index t = 0; t < block.count(); ++t) {
        block.regressor(t, 1, d_regressor);
        for (index i = 0; i < d_shape.size(); ++i) {
            d_conjugate_input[i] = std::conj(d_regressor[i]);
        }
        const std::complex<double> output = d_conjugate_input.dot(d_taps);
        if (!(std::norm(output) < 1e24)) {
            return false;
        }
        const complex decision =
            symbols.known ? (*symbols.known)[t] : points.nearest(complex(output));
        block.set_symbol(t, complex(output), decision);

        const std::complex<double> error = std::complex<double>(decision) - output;
        d_error_power[0] = power_of(complex(error));
        weight.apply(d_error_power.data(), 1, d_weight.data());
        if (d_preconditioned) {
            update_recursively(error, d_weight[0], rate);
        } else {
            d_taps += rate * d_weight[0] * error * d_conjugate_input;
        }
    }
    if (!(d_taps.squaredNorm() < 1e36)) {
        return false;
    }
    for (index i = 0; i < d_shape.size(); ++i) {
        taps.set(i, complex(d_taps[i]));
    }
    block.measure();
    return true;
}

/// u = P conj(x); c = g / (lambda + g x^T u); w += c u e; P = (P - c u u^H) / lambda
void textbook_update::update_recursively(std::complex<double> error,
                                         double weight,
                                         double forgetting)
{
    const double input_energy =
        d_conjugate_input.head(d_shape.forward_taps).squaredNorm();
    if (input_energy == 0) {
        return;
    }
    if (!d_started) {
        d_inverse.setIdentity();
        d_inverse *= 100 * static_cast<double>(d_shape.forward_taps) / input_energy;
        d_started = true;
    }
    d_gain.noalias() = d_inverse * d_conjugate_input;
    const double spread = d_conjugate_input.dot(d_gain).real();
    if (!(spread > 0)) { // Rounding has cost P its positivity.
        restart();
        return;
    }
    const double step = weight / (forgetting + weight * spread);
    d_taps += step * error * d_gain;

    // P grows without bound in the directions that the input leaves empty, as a tone
    // does. Forgetting pauses before the precision runs out.
    const bool wound_up = d_inverse.trace().real() * input_energy > 1e10;
    const double growth = wound_up ? 1 : 1 / forgetting;
    // With the same factor on both sides, P stays Hermitian to the last bit.
    d_gain *= std::sqrt(step);
    for (index column = 0; column < d_shape.size(); ++column) {
        d_inverse.col(column) =
            (d_inverse.col(column) - d_gain * std::conj(d_gain[column])) * growth;
        d_inverse(column, column).imag(0);
    }
}

} // namespace gr::robust::dsp
