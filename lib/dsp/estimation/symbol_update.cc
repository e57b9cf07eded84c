// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/symbol_update.h"

namespace gr::robust::dsp {

symbol_update::symbol_update(const filter_shape& shape, bool preconditioned)
    : d_shape(shape),
      d_preconditioned(preconditioned),
      d_regressor(shape.size()),
      d_taps(shape.size()),
      d_conjugate_input(shape.size()),
      d_solver(preconditioned ? shape.size() : 0)
{
}

bool symbol_update::run(segment& block,
                        const desired_source& desired,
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
        const complex wanted = desired(t, complex(output));
        block.outputs().set(t, complex(output));
        block.desired().set(t, wanted);
        const std::complex<double> error = std::complex<double>(wanted) - output;
        const double g = weight.of(power_of(complex(error)));
        if (!d_preconditioned) {
            d_taps += rate * g * error * d_conjugate_input;
        } else if (const double energy =
                       d_conjugate_input.head(d_shape.forward_taps).squaredNorm();
                   energy > 0) {
            const double power = energy / static_cast<double>(d_shape.forward_taps);
            d_solver.update(d_conjugate_input, power, error, g, rate, d_taps);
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

} // namespace gr::robust::dsp
