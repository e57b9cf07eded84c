// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/recursive_solver.h"

namespace gr::robust::dsp {

/// u = P conj(x); c = g / (lambda + g x^T u); w += c u e; P = (P - c u u^H) / lambda
void recursive_solver::update(const Eigen::VectorXcd& conjugate_input,
                              double input_power,
                              std::complex<double> error,
                              double weight,
                              double forgetting,
                              Eigen::VectorXcd& taps)
{
    if (!d_started) {
        d_inverse.setIdentity();
        d_inverse *= 100 / input_power;
        d_started = true;
    }
    d_gain.noalias() = d_inverse * conjugate_input;
    const double spread = conjugate_input.dot(d_gain).real();
    if (!(spread > 0 && spread < 1e100)) { // Rounding has cost P its positivity.
        restart();
        return;
    }
    const double step = weight / (forgetting + weight * spread);
    taps += step * error * d_gain;

    // P grows without bound in the directions that the input leaves empty, as a tone
    // does. Forgetting pauses before the precision runs out.
    const bool wound_up = d_inverse.trace().real() * input_power > 1e9;
    const double growth = wound_up ? 1 : 1 / forgetting;
    // With the same factor on both sides, P stays Hermitian to the last bit.
    d_gain *= std::sqrt(step);
    for (index column = 0; column < d_gain.size(); ++column) {
        d_inverse.col(column) =
            (d_inverse.col(column) - d_gain * std::conj(d_gain[column])) * growth;
        d_inverse(column, column).imag(0);
    }
}

} // namespace gr::robust::dsp
