// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

namespace gr::robust::dsp {

/// What a row looks like while it is on.
struct row_profile {
    float power = 0;
    float active_samples = 0;
    /// The active samples that count as independent: fewer if the row is oversampled.
    float independent_samples = 0;
    float kurtosis = 0; ///< 0 for Gaussian noise, -1 for a constant modulus
    bool bursty = false;
    /// A blind SNR, from how sharply the largest magnitudes end. It is good to a few dB
    /// for symbols, and too low between them.
    float snr_db = 0;

    /// At least 1 if the row is flatter than noise can be made to look in so many
    /// dimensions.
    float evidence(index dimensions) const;
};

class row_profiler
{
public:
    explicit row_profiler(index capacity);

    /// If `active` is given, it is set to 1 for the active samples and 0 for the others.
    row_profile profile(const row_set& rows, index i, float* active = nullptr);

    /// Weights that give the row the same power throughout, or 1 if it has that already.
    /// A burst is peaky as a whole, but as flat as any source once levelled.
    void levelling_weights(const row_set& rows, index i, float* weight);

private:
    void measure_cells(const row_set& rows, index i);

    float_buffer d_counts;
    float_buffer d_energies;
    float_buffer d_fourth_powers;
    float_buffer d_peaks;
};

} // namespace gr::robust::dsp
