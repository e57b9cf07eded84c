// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/kernels.h"

#include <Eigen/Core>

#include <bitset>

namespace gr::robust::dsp {

constexpr index max_antennas = 16;
/// The signals that a source is a combination of. Today each is one antenna.
constexpr index max_inputs = max_antennas;
/// The constant, the inputs, and two regressors for symbol timing.
constexpr index max_rows = max_inputs + 3;

using row_mask = std::bitset<max_rows>;

/// These live on the stack, so the sample loop does not allocate.
using small_matrix = Eigen::Matrix<std::complex<double>,
                                   Eigen::Dynamic,
                                   Eigen::Dynamic,
                                   Eigen::RowMajor,
                                   max_rows,
                                   max_rows>;
using small_row =
    Eigen::Matrix<std::complex<double>, 1, Eigen::Dynamic, Eigen::RowMajor, 1, max_rows>;

/// Statistics are gathered in cells of this many samples, and rows hold whole cells.
constexpr index cell = 32;
constexpr index cells_in(index samples) { return (samples + cell - 1) / cell; }

/// Signals of equal length, one a row, each a known combination of a set of inputs.
///
/// Row 0 is 1 where a sample is present and 0 where it is missing, so that a DC offset is
/// one more regressor. A missing sample is zero in every row, as are those past the end.
class row_set
{
public:
    row_set(index most_rows, index capacity);

    index rows() const { return d_weights.rows(); }
    index length() const { return d_length; }
    index padded_length() const { return cells_in(d_length) * cell; }
    planar row(index i) { return d_samples + i * d_stride; }
    const_planar row(index i) const { return d_samples + i * d_stride; }
    const float* present() const { return row(0).re; }
    strided all() const { return { d_samples, d_stride }; }

    /// Row i is weights().row(i) times the inputs.
    const small_matrix& weights() const { return d_weights; }

    /// Declares rows that the caller has written to be the inputs.
    void become_inputs(index rows, index length);

    /// Fills the rows from another set's. `weights` must keep row 0 as it is.
    void assign(const row_set& inputs, const small_matrix& weights);

    /// The same, for the inputs last assigned: the samples dropped since stay missing.
    void reassign(const row_set& inputs, const small_matrix& weights);

    /// Changes the weights alone, for the samples to come.
    void set_weights(const small_matrix& weights) { d_weights = weights; }

    /// Adds another set's samples after these, and takes over its weights.
    void append(const row_set& later);
    void clear() { d_length = 0; }

    /// Makes each sample missing whose `keep` is 0.
    void drop(const float* keep);

    /// Also makes missing the samples that are zero in all the other rows.
    void drop_silence();

    /// The number of samples present.
    float count() const { return real_inner(row(0), row(0), d_length); }

    /// out = the sum of coefficients[j] row(j)
    void mix(const small_row& coefficients, planar out) const;

    /// Replaces row i by a combination of the first rows.
    void replace(index i, const small_row& coefficients);
    /// Replaces the rows from `first` on by combinations of those rows.
    void recombine(index first, const small_matrix& coefficients);
    void scale(index i, std::complex<double> factor);
    /// Scales row i to unit power.
    void normalize(index i);

    /// Removes from row i what the rows before it explain. Returns the power that is
    /// left, or 0 if that is only rounding error.
    double decorrelate(index i);

    /// The same, and then scales the row to unit power.
    double orthonormalize(index i);

    /// The first of the `size` samples in which row i, which may be a burst, is
    /// strongest. It is a multiple of `step`.
    index strongest_part(index i, index size, index step) const;

private:
    index d_stride;
    index d_length = 0;
    planar_buffer d_samples;
    small_matrix d_weights;
};

} // namespace gr::robust::dsp
