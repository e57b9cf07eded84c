// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/batch_fit.h"

#include "dsp/checks.h"
#include "dsp/estimation/error_weight.h"
#include "dsp/estimation/least_squares.h"

namespace gr::robust::dsp {

namespace {

using matrix_view = Eigen::Ref<const Eigen::MatrixXcd>;

/// It has converged when a step moves the outputs by this share of the desired signal.
constexpr double tolerance = 1e-6;

double median(Eigen::ArrayXd values)
{
    const auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

/// Of sum 1. Only their ratios matter, so the least error sets the scale: a narrow kernel
/// would otherwise round them all to zero.
Eigen::ArrayXd kernel_weights(const Eigen::ArrayXd& error_powers, double width)
{
    const index count = error_powers.size();
    float_buffer values(count);
    Eigen::Map<Eigen::ArrayXf> view(values.data(), count);
    view =
        ((error_powers - error_powers.minCoeff()) / width / width).min(1e3).cast<float>();
    error_weight(criterion::correntropy, 1, 1).apply(values.data(), count, values.data());
    return view.cast<double>() / view.cast<double>().sum();
}

/// Solves the weighted normal equations. The solver works in float32, so it gets columns
/// of unit power and a little loading. The gradient is exact, and so is the fixed point.
Eigen::VectorXcd solve(const matrix_view& x,
                       const Eigen::ArrayXd& weights,
                       const Eigen::VectorXcd& gradient)
{
    const index size = x.cols();
    const Eigen::ArrayXd power = x.cwiseAbs2().transpose() * weights.matrix();
    const Eigen::ArrayXd gain = (power > 0).select(power.rsqrt(), 0);
    const double boost = 1 / weights.maxCoeff();

    least_squares solver(size);
    for (index t = 0; t < x.rows(); ++t) {
        const double root = std::sqrt(boost * weights[t]);
        for (index i = 0; i < size; ++i) {
            solver.next_row().set(i, complex(root * gain[i] * x(t, i)));
        }
        solver.add_row(static_cast<float>(boost * weights[t]));
    }
    solver.flush();
    float_buffer ridge(size);
    for (const float loading : { 1e-6f, 1e-4f, 1e-2f }) {
        std::fill_n(ridge.data(), size, loading);
        if (solver.invert(ridge.data())) {
            break;
        }
    }

    const double length = std::max((gain * gradient.array()).matrix().norm(), 1e-300);
    planar_buffer pull(size);
    planar_buffer solution(size);
    for (index i = 0; i < size; ++i) {
        pull.set(i, complex(gain[i] * gradient[i] / length));
    }
    solver.solve(pull, solution);
    Eigen::VectorXcd step(size);
    for (index i = 0; i < size; ++i) {
        step[i] = std::complex<double>(solution[i]) * gain[i] * length;
    }
    return step;
}

} // namespace

batch_fit fit_correntropy(const matrix_view& regressors,
                          const Eigen::Ref<const Eigen::VectorXcd>& desired,
                          double kernel_width,
                          int max_iterations)
{
    require(desired.size() == regressors.rows(),
            "the length of desired",
            "the number of rows",
            desired.size());
    in_range("kernel_width", kernel_width, 0, 1e100);
    in_range("max_iterations", max_iterations, 1, 10000);

    const Eigen::ArrayXd desired_powers = desired.cwiseAbs2();
    batch_fit fit{ Eigen::VectorXcd::Zero(regressors.cols()) };
    while (!fit.converged && fit.iterations < max_iterations) {
        const Eigen::ArrayXcd errors = desired - regressors * fit.taps;
        const Eigen::ArrayXd powers = errors.abs2();
        fit.kernel_width = kernel_width > 0 ? kernel_width
                                            : error_weight::widths_per_median *
                                                  std::sqrt(median(powers));
        const Eigen::ArrayXd weights =
            kernel_weights(powers, std::max(fit.kernel_width, 1e-100));
        const Eigen::VectorXcd gradient =
            regressors.adjoint() * (weights * errors).matrix();
        const Eigen::VectorXcd step = solve(regressors, weights, gradient);
        fit.taps += step;
        ++fit.iterations;
        fit.converged = std::abs(gradient.dot(step)) <=
                        tolerance * tolerance * (weights * desired_powers).sum();
    }
    return fit;
}

} // namespace gr::robust::dsp
