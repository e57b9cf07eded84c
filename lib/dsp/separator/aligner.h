// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/fourier.h"
#include "dsp/separator/solution.h"

namespace gr::robust::dsp {

/// Looks across lags for what one tap an antenna cannot undo: echoes, and a skew.
class aligner
{
public:
    using pair_table = Eigen::Array<float, max_rows, max_rows>;

    struct finding {
        /// For two rows, the share of each that is the other at some delay, if it shows.
        pair_table copied = pair_table::Zero();
        /// The same for their envelopes.
        pair_table echoed = pair_table::Zero();
        /// How far their envelopes can be correlated by a common symbol rate alone.
        pair_table common_clock = pair_table::Zero();
        /// Samples by which each input is late. All are 0 unless some rows are copies.
        std::array<float, max_inputs> skew{};
    };

    aligner(index inputs, index capacity);

    /// `rows` are the solution's signals on `inputs`.
    finding examine(const row_set& inputs, const row_set& rows, const solution& result);

private:
    /// Like sources that are mixed orthogonally leave the samples uncorrelated, but not
    /// their envelopes.
    enum class view { samples, envelope };

    struct peak {
        float lag = 0;      ///< by which the second signal is late
        float height = 0;   ///< |correlation|^2
        float at_zero = 0;  ///< the same, at no lag
        float contrast = 0; ///< the height over the mean of all lags
    };

    void load_spectrum(const row_set& rows, index i, const float* present, view seen);
    Eigen::Map<const Eigen::ArrayXcf> spectrum(index i) const;
    peak correlate(index i, index j);
    float late_share(const solution& result, index i, index j);
    float common_lines(index i, index j) const;
    bool is_pure_delay(index i, const peak& top);
    void find_skew(const row_set& inputs, const float* present, finding& found);

    fourier d_fourier;
    index d_start = 0;
    index d_count = 0;              // samples
    index d_size = 0;               // of their transform
    std::vector<complex> d_spectra; // at unit energy
    std::vector<complex> d_lags;
};

} // namespace gr::robust::dsp
