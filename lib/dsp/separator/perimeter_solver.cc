// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/perimeter_solver.h"

#include "dsp/separator/soft_perimeter.h"

#include <Eigen/Cholesky>

namespace gr::robust::dsp {
namespace {

/// A step that promises less than this share of the perimeter is lost in rounding.
constexpr double least_gain = 3e-7;
constexpr int last_blunt_stage = 6;

/// A boundary that rests on fewer samples than this follows the noise.
double fewest_on_boundary(const perimeter_solver::problem& task, int sharpness)
{
    if (task.blur * static_cast<float>(1 << sharpness) > 2) {
        return HUGE_VAL;
    }
    // Overfitting costs more on a soft boundary. A clean edge keeps about n / sqrt(p).
    const double per_coefficient = sharpness <= last_blunt_stage ? 2.5 : 1.5;
    return std::max(per_coefficient * static_cast<double>(task.span - 1),
                    task.active_samples / (3 * std::sqrt(1 << sharpness)));
}

/// Returns a step length that lowers the perimeter, or 0. `slope` is negative.
template <typename Perimeter>
double search_line(Perimeter perimeter_at, double start, double slope, double longest)
{
    double length = std::min(1.0, longest);
    double reached = perimeter_at(length);
    // Far from the minimum a p-norm is nearly straight, and Newton's step is too short.
    while (reached < start + 0.6 * slope * length && 2 * length <= longest) {
        const double further = perimeter_at(2 * length);
        if (!(further < reached)) {
            break;
        }
        length *= 2;
        reached = further;
    }
    for (int tries = 0; !(reached <= start + 0.1 * slope * length); ++tries) {
        if (tries == 6 || !std::isfinite(reached)) {
            return 0;
        }
        length *= std::clamp(
            -slope * length / (2 * (reached - start - slope * length)), 0.1, 0.5);
        reached = perimeter_at(length);
    }
    return length;
}

} // namespace

perimeter_solver::perimeter_solver(index capacity)
    : d_line_weights(line_widths::count * cells_in(capacity) * cell),
      d_radial(capacity),
      d_oblique(capacity),
      d_direction(capacity),
      d_scratch(2 * cells_in(capacity) * cell)
{
}

/// The boundary's weighted sum of squares, over the real and imaginary parts of each
/// row's coefficient. The gradient is its column for the row itself, and p - 1 times it
/// bounds the Hessian from above.
perimeter_solver::real_matrix perimeter_solver::quadratic_form(const row_set& rows,
                                                               index span)
{
    std::array<std::pair<complex, complex>, max_rows> sums;
    real_matrix form(2 * span, 2 * span);
    for (index l = 0; l < span; ++l) {
        boundary_products(
            { rows.row(l), d_radial.data(), d_oblique, rows.padded_length() },
            rows.all(),
            l + 1,
            d_scratch,
            sums.data());
        for (index j = 0; j <= l; ++j) {
            const auto [c, p] = sums[j];
            form.block<2, 2>(2 * l, 2 * j) << c.real() + p.real(), -c.imag() - p.imag(),
                c.imag() - p.imag(), c.real() - p.real();
            if (j < l) {
                form.block<2, 2>(2 * j, 2 * l) =
                    form.block<2, 2>(2 * l, 2 * j).transpose();
            }
        }
    }
    return form / 2;
}

/// The Hessian of the weighted sum of |y|^2. The gradient is its column for the row.
perimeter_solver::real_matrix
perimeter_solver::weighted_energy(const row_set& rows, index span, const float* weight)
{
    std::copy_n(weight, rows.padded_length(), d_radial.data());
    fill_zeros(d_oblique, rows.padded_length());
    return 4 * quadratic_form(rows, span);
}

/// Holds the row's own coefficient, and overwrites both arguments. Zero if it fails.
perimeter_solver::real_vector
perimeter_solver::newton_step(real_matrix& hessian, real_vector& gradient, index row)
{
    const double scale = hessian(2 * row, 2 * row) + hessian(2 * row + 1, 2 * row + 1);
    gradient.segment<2>(2 * row).setZero();
    hessian.middleRows<2>(2 * row).setZero();
    hessian.middleCols<2>(2 * row).setZero();
    hessian.diagonal().array() += 1e-5 * std::min(scale, hessian.diagonal().mean());
    const Eigen::LLT<Eigen::Ref<real_matrix>> factors(hessian);
    real_vector step = factors.solve(-gradient);
    if (factors.info() != Eigen::Success || !step.allFinite()) {
        step.setZero();
    }
    return step;
}

small_row perimeter_solver::as_complex(const real_vector& parts)
{
    small_row values(parts.size() / 2);
    for (index j = 0; j < values.size(); ++j) {
        values[j] = { parts[2 * j], parts[2 * j + 1] };
    }
    return values;
}

double
perimeter_solver::least_squares(row_set& rows, index row, index span, const float* weight)
{
    real_matrix hessian = weighted_energy(rows, span, weight);
    real_vector gradient = hessian.col(2 * row);
    small_row change = as_complex(newton_step(hessian, gradient, row));
    const double distance = change.norm();
    change[row] = 1;
    rows.replace(row, change);
    return distance;
}

perimeter_solver::outcome
perimeter_solver::step(row_set& rows, const problem& task, int sharpness)
{
    const index count = rows.padded_length();
    const auto measure = [&](double length, float* line_weights) {
        line_widths widths = measure_widths({ rows.row(task.row),
                                              d_direction,
                                              static_cast<float>(length),
                                              task.weight,
                                              count },
                                            sharpness,
                                            line_weights);
        if (task.circular) {
            widths.pool(sharpness);
        }
        return widths;
    };
    const line_widths widths = measure(0, d_line_weights.data());
    const double perimeter = widths.mean();
    outcome result;
    if (!(perimeter > 1e-12 && perimeter < 1e12)) {
        return result;
    }
    const float on_boundary = weigh_boundary(
        d_line_weights.data(), widths, task.weight, count, d_radial.data(), d_oblique);
    result.refused = task.active_samples > 0 && sharpness > 1 &&
                     on_boundary < fewest_on_boundary(task, sharpness);
    result.can_sharpen = sharpness < max_sharpness &&
                         on_boundary > 2 * fewest_on_boundary(task, sharpness + 1);
    if (result.refused) {
        return result;
    }

    const double p = (1 << sharpness) + 2;
    real_matrix hessian = quadratic_form(rows, task.span);
    real_vector gradient = hessian.col(2 * task.row);
    hessian *= p - 1;
    real_matrix silence;
    if (task.silence != nullptr) {
        silence = perimeter * weighted_energy(rows, task.span, task.silence);
        gradient += silence.col(2 * task.row);
        hessian += silence;
    }
    hessian.diagonal().array() += 1e-3 * perimeter;
    const real_vector newton = newton_step(hessian, gradient, task.row);
    const double slope = gradient.dot(newton);
    if (!(-slope > least_gain * perimeter)) {
        return result;
    }

    small_row change = as_complex(newton);
    rows.mix(change, d_direction);
    const bool silent = task.silence != nullptr;
    const double linear = silent ? newton.dot(silence.col(2 * task.row)) : 0;
    const double square = silent ? newton.dot(silence.lazyProduct(newton)) / 2 : 0;
    const double length = search_line(
        [&](double at) {
            return measure(at, nullptr).mean() + at * (linear + at * square);
        },
        perimeter,
        slope,
        std::min(8.0, 1 / newton.norm()));
    change *= length;
    result.distance = change.norm();
    result.settled = result.distance < (sharpness <= 3 ? 0.05 : 0.1) / p;
    change[task.row] = 1;
    rows.replace(task.row, change);
    return result;
}

perimeter_solver::outcome
perimeter_solver::follow(row_set& rows, const problem& task, int& sharpness, float snr_db)
{
    outcome last;
    double distance = 0;
    for (int steps = 0; steps < 4;) {
        last = step(rows, task, sharpness);
        if (last.refused) {
            --sharpness;
            continue;
        }
        ++steps;
        distance += last.distance;
        if (last.distance <
            std::max(0.4 * std::pow(10, -snr_db / 20), 0.5 / ((1 << sharpness) + 2))) {
            break;
        }
    }
    sharpness += last.can_sharpen ? 1 : 0;
    last.distance = distance;
    return last;
}

} // namespace gr::robust::dsp
