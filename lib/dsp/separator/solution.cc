// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/solution.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include <numeric>

namespace gr::robust::dsp {
namespace {

small_matrix gram(const small_matrix& rows) { return rows.lazyProduct(rows.adjoint()); }

} // namespace

eigensystem::eigensystem(const small_matrix& hermitian)
{
    const Eigen::SelfAdjointEigenSolver<small_matrix> solver(hermitian);
    values = solver.eigenvalues();
    vectors = solver.eigenvectors();
}

/// Guttman's bound: with each input scaled by what the others leave unexplained of it, no
/// eigenvalue of the noise exceeds 1. Here that is worked on the inverse covariance.
index common_signals(const row_set& white_rows, float samples)
{
    // Coupling between receivers correlates their noise a little.
    constexpr double margin = 1.15;
    const index dimensions = white_rows.rows() - 1;
    small_matrix weights = white_rows.weights().bottomRightCorner(
        dimensions, white_rows.weights().cols() - 1);
    for (auto column : weights.colwise()) {
        column.normalize();
    }
    // The upper edge of the Marchenko-Pastur law, and its scatter.
    const double edge = 1 + (std::sqrt(dimensions) + 1.5) / std::sqrt(samples + 1);
    return (eigensystem(gram(weights)).values.array() * margin * edge * edge < 1).count();
}

solution::solution(index inputs, index capacity)
    : rows(inputs + 1, capacity),
      d_inputs(inputs)
{
    rows.set_weights(small_matrix::Identity(1, inputs + 1));
    invert();
}

small_matrix solution::used_basis() const
{
    small_matrix square(rows.rows(), rows.rows());
    for (index from = 0, to = 0; to < square.cols(); ++from) {
        if (from == 0 || used[from - 1]) {
            square.col(to++) = basis().col(from);
        }
    }
    return square;
}

void solution::invert()
{
    const small_matrix inverse = used_basis().inverse();
    d_mixing.setZero(d_inputs + 1, rows.rows());
    for (index to = 0, from = 0; from < inverse.rows(); ++to) {
        if (to == 0 || used[to - 1]) {
            d_mixing.row(to) = inverse.row(from++);
        }
    }
}

double solution::log_determinant() const
{
    return std::log(std::abs(used_basis().determinant()));
}

void solution::scale(index row, std::complex<double> factor)
{
    rows.scale(row, factor);
    d_mixing.col(row) /= factor;
    state[row].profile.power *= static_cast<float>(std::norm(factor));
    if (state[row].alignment) {
        // Of the turns that leave the constellation as it is, the nearest is enough.
        auto& [gain, symmetry] = *state[row].alignment;
        gain /= complex(factor);
        gain = std::polar(
            std::abs(gain),
            std::remainder(std::arg(gain), two_pi / static_cast<float>(symmetry)));
    }
}

void solution::sort_rows(index last, const std::array<float, max_rows>& keys)
{
    std::array<index, max_rows> order{};
    std::iota(order.begin(), order.end(), 0);
    std::sort(&order[1], &order[1] + last, [&](index a, index b) {
        return std::pair(keys[a], a) < std::pair(keys[b], b);
    });
    if (std::is_sorted(order.begin(), order.end())) {
        return;
    }
    const auto unsorted = state;
    small_matrix permutation = small_matrix::Zero(last, last);
    for (index i = 1; i <= last; ++i) {
        permutation(i - 1, order[i] - 1) = 1;
        state[i] = unsorted[order[i]];
    }
    rows.recombine(1, permutation);
}

small_matrix solution::input_weights(index first) const
{
    return basis().bottomRightCorner(rows.rows() - first, d_inputs);
}

void solution::turn_to_principal_axes(index first)
{
    for (index i = first; i < rows.rows(); ++i) {
        rows.orthonormalize(i);
    }
    if (first < dimensions()) {
        // The stronger a direction, the less weight brings it to unit power.
        rows.recombine(first, eigensystem(gram(input_weights(first))).vectors.adjoint());
    }
}

double solution::spread_of_the_rest() const
{
    const eigensystem axes(gram(input_weights(sources + 1)));
    return axes.values.maxCoeff() / std::max(axes.values.minCoeff(), 0.0);
}

void solution::steer(row_mask chosen)
{
    if (sources == dimensions() || chosen.none()) {
        return;
    }
    const small_matrix rest = input_weights(sources + 1);
    const Eigen::PartialPivLU<small_matrix> factors(gram(rest));
    for (index i = 1; i <= sources; ++i) {
        if (!chosen[i]) {
            continue;
        }
        const small_row overlap =
            basis().row(i).tail(d_inputs).lazyProduct(rest.adjoint());
        small_row coefficients = small_row::Unit(rows.rows(), i);
        coefficients.tail(rest.rows()) = -factors.solve(overlap.adjoint()).adjoint();
        if (coefficients.allFinite()) {
            rows.replace(i, coefficients);
        }
    }
}

row_mask solution::rows_of(source_kind kind) const
{
    row_mask found;
    for (index i = 1; i <= sources; ++i) {
        found[i] = state[i].kind == kind;
    }
    return found;
}

} // namespace gr::robust::dsp
