// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

#include <vector>

namespace gr::robust::dsp {

/// n |correlation|^2 between n samples of unrelated rows is about 1, and rarely above
/// this.
constexpr double chance_correlation = 12;

/// What a row looks like while it is on.
struct row_profile {
    float power = 0;
    float active_samples = 0;
    /// The active samples that count as independent: fewer if the row is oversampled.
    float independent_samples = 0;
    /// 0 for any Gaussian signal, -1 for a constant modulus, and -2 for real BPSK.
    float kurtosis = 0;
    float noncircularity = 0; ///< |E y^2|^2 at unit power: 1 for a real signal
    float quiet_samples = 0;  ///< in which a bursty row is off
    float quiet_power = 0;
    /// From how sharply the largest magnitudes end. It is quick, and good for noticing a
    /// change; a mixture of two constellations can fool it.
    float edge_snr_db = 0;

    bool bursty() const { return quiet_samples > 0; }

    /// The M2M4 estimate: the noise that takes a constant modulus to this kurtosis.
    float constant_modulus_noise_share() const;

    /// At least 1 if the row is flatter than noise can be made to look in so many
    /// dimensions.
    float flatness(index dimensions) const;
};

/// What the quantiles of a row's magnitude say, while it is on.
struct row_shape {
    /// True if it is near zero far more often than noise is, as pulses are.
    bool sparse = false;
    /// The share of its power that is noise or interference, if it is a signal with a
    /// sharp edge, or a sparse one. For any other signal this is too high.
    float noise_share = 1;
    /// The same by the edge alone, which the beat of two signals can fool.
    float edge_noise_share = 1;
};

class row_profiler
{
public:
    explicit row_profiler(index capacity);

    row_profile profile(const row_set& rows, index i);
    row_shape shape(const row_set& rows, index i);

    /// For the row last profiled: `value` for the samples in which it is on, or off, and
    /// 0 for the others. Those at the edge of a burst are neither.
    void mark_active(const row_set& rows, float* out) const;
    void mark_quiet(const row_set& rows, float value, float* out) const;

    /// For each sample, the row's mean power over its power there. False if that is
    /// always near 1.
    bool inverse_levels(const row_set& rows, index i, float* weight);

    /// Weights that give the row the same power throughout, or 1 if it has that already.
    /// A burst is peaky as a whole, but as flat as any source once levelled.
    void levelling_weights(const row_set& rows, index i, float* weight);

    struct cell_moments {
        float count;
        float energy;
        float fourth_power;
        float peak;
        complex square;
    };

private:
    enum class activity : char { on, edge, off };

    void measure_cells(const row_set& rows, index i);
    void smooth_levels(index cells, index reach);
    void find_bursts(index cells, index reach);
    void mark(const row_set& rows, activity wanted, float value, float* out) const;

    std::vector<cell_moments> d_cells;
    std::vector<activity> d_activity;
    float_buffer d_levels;
    float_buffer d_values;
};

} // namespace gr::robust::dsp
