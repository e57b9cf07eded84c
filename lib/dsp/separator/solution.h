// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/decision_refiner.h"

#include <array>
#include <optional>

namespace gr::robust::dsp {

/// What sets a source apart from a mixture, and so how its row is solved.
enum class source_kind {
    bounded,  ///< by its perimeter
    sparse,   ///< by the samples in which it is near zero
    gaussian, ///< only by being uncorrelated with the others
};

struct row_state {
    source_kind kind = source_kind::gaussian;
    bool evident =
        false;         ///< false for a source that is only there because it was asked for
    int sharpness = 1; ///< of perimeter_solver
    row_profile profile;
    std::optional<decision_refiner::alignment> alignment;
    /// The share of noise and interference at its symbol instants, if those were found.
    std::optional<float> symbol_noise_share;
};

/// What the stages work on: a basis of the inputs, and the signals that it gives.
///
/// Row 0 is the constant. Then come the sources, the Gaussian ones last, and then the
/// rest, white and uncorrelated with the sources. Keeping the rest lets a source cancel
/// what is in it, and shows when a new source appears.
class solution
{
public:
    using input_set = std::bitset<max_inputs>;

    solution(index inputs, index capacity);

    row_set rows;
    std::array<row_state, max_rows> state;
    index sources = 0;
    index span = 1;          ///< the rows that a source may draw on
    bool correlated = false; ///< the sources are, with each other
    bool images = false;     ///< some of the rest is their IQ images
    float impulse_share = 0; ///< of the samples; those are missing from the rows
    input_set used;          ///< neither constant nor a combination of earlier inputs
    input_set duplicated;

    index inputs() const { return d_inputs; }
    index dimensions() const { return rows.rows() - 1; }

    /// Column 0 is the constant's, and the others are the inputs'.
    const small_matrix& basis() const { return rows.weights(); }

    /// The power that white noise of unit power at the inputs has in a row.
    double noise_gain(index row) const
    {
        return basis().row(row).tail(d_inputs).squaredNorm();
    }

    /// The inverse of the basis, as of the last invert(): column j is how the constant
    /// and the inputs receive row j. Column 0 holds their offsets.
    const small_matrix& mixing() const { return d_mixing; }
    auto signature(index row) const { return d_mixing.col(row).tail(d_inputs); }
    void invert();
    double log_determinant() const;

    /// Scales a row, as of the next block too.
    void scale(index row, std::complex<double> factor);

    /// Sorts the rows from 1 to `last` by ascending key, with their states.
    void sort_rows(index last, const std::array<float, max_rows>& keys);

    /// Whitens the rows from `first` on, and turns them to their principal axes at the
    /// inputs, the strongest first.
    void turn_to_principal_axes(index first);

    /// Takes from each source in `chosen` the part of its weights that only gathers
    /// noise. That is right if the rest is noise, equally strong at each input.
    void steer(row_mask chosen);

    /// The ratio of the strongest direction in the rest to the weakest.
    double spread_of_the_rest() const;

    row_mask rows_of(source_kind kind) const;

private:
    small_matrix used_basis() const;
    small_matrix input_weights(index first) const;

    index d_inputs;
    small_matrix d_mixing;
};

/// Of a Hermitian matrix: ascending eigenvalues, and eigenvectors as columns.
struct eigensystem {
    explicit eigensystem(const small_matrix& hermitian);

    Eigen::Matrix<double, Eigen::Dynamic, 1, 0, max_rows, 1> values;
    small_matrix vectors;
};

/// Counts the signals that the inputs of some white rows have in common, from `samples`
/// independent ones. Noise is not among them, however it differs from input to input.
index common_signals(const row_set& white_rows, float samples);

} // namespace gr::robust::dsp
