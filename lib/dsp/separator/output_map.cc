// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/output_map.h"

namespace gr::robust::dsp {
namespace {

/// A source less like an output's old one than this prefers an output that has had none.
constexpr double same_source = 0.8;

/// The gain that brings a source to its constellation, or else to unit power.
std::complex<double> wanted_gain(const unmixer& solution, index row)
{
    const float power = solution.profile(row).power;
    const auto& aligned = solution.alignment(row);
    return aligned     ? std::complex<double>(aligned->gain)
           : power > 0 ? 1 / std::sqrt(power)
                       : 1;
}

} // namespace

output_map::output_map(index antennas, index outputs)
    : d_matrix(outputs, antennas + 1),
      d_signatures(antennas, outputs)
{
    forget();
}

void output_map::forget()
{
    d_matrix.setZero();
    d_signatures.setZero();
    d_rows.fill(0);
}

void output_map::match(unmixer& solution)
{
    const small_matrix mixing = solution.mixing();
    const index outputs = d_matrix.rows();
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, max_rows, max_rows> likeness(
        solution.sources(), outputs);
    for (index output = 0; output < outputs; ++output) {
        const auto old = d_signatures.col(output);
        for (index s = 0; s < solution.sources(); ++s) {
            const double energies = old.squaredNorm() * mixing.col(s).squaredNorm();
            likeness(s, output) =
                energies > 0 ? std::norm(old.dot(mixing.col(s))) / energies
                             : same_source - 1e-3 * static_cast<double>(s + output);
        }
    }

    d_rows.fill(0);
    for (index n = 0; n < std::min(solution.sources(), outputs); ++n) {
        index s = 0;
        index output = 0;
        const bool known = likeness.maxCoeff(&s, &output) > same_source;
        likeness.row(s).setConstant(-1);
        likeness.col(output).setConstant(-1);
        const index row = d_rows[output] = s + 1;
        std::complex<double> gain = wanted_gain(solution, row);
        const std::complex<double> response =
            (solution.basis().row(row).tail(mixing.rows()) * d_signatures.col(output))
                .value();
        if (known && std::norm(response) > 0) {
            const double change = std::abs(response * gain);
            gain = (change > 0.5 && change < 2 ? 1 : change) / response;
        }
        solution.scale(row, gain);
    }
}

void output_map::follow(unmixer& solution)
{
    for (index row = 1; row <= solution.sources(); ++row) {
        // A power estimate is noisy, so it acts slowly, and only on a clear difference.
        const std::complex<double> gain = wanted_gain(solution, row);
        if (solution.alignment(row)) {
            solution.scale(row, gain);
        } else if (std::abs(gain.real() - 1) > 0.05) {
            solution.scale(row, std::pow(gain.real(), 0.1));
        }
    }
    const small_matrix mixing = solution.mixing();
    for (index output = 0; output < d_matrix.rows(); ++output) {
        if (const index row = d_rows[output]; row == 0) {
            listen_for(output, solution);
        } else {
            d_matrix.row(output) = solution.basis().row(row);
            // A block in which a source ends or the channel jumps gives a poor signature.
            if (!solution.mixed() || d_signatures.col(output).isZero(0)) {
                d_signatures.col(output) = mixing.col(row - 1);
            }
        }
    }
}

/// The quietest row that would pass the absent source unchanged, so that the start of its
/// next burst is not lost. If only a noisy row would, the output is silent.
void output_map::listen_for(index output, const unmixer& solution)
{
    const index spare = solution.basis().rows() - 1 - solution.sources();
    d_matrix.row(output).setZero();
    if (spare > 0) {
        const auto rest = solution.basis().bottomRows(spare);
        const small_row response = rest.rightCols(d_signatures.rows())
                                       .lazyProduct(d_signatures.col(output))
                                       .adjoint();
        if (const double snr = response.squaredNorm(); snr > 1) {
            d_matrix.row(output) = response.lazyProduct(rest) / snr;
        }
    }
}

} // namespace gr::robust::dsp
