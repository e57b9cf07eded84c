// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel.h"
#include "dsp/detector/noise_model.h"

namespace gr::robust::dsp {

/// A channel and its noise, prepared for the sequence search.
///
/// Step k takes the samples that symbol k is the first to touch. With echoes before the
/// strongest path, those say little about it, so paths are also ranked by a look-ahead:
/// the next samples, with the symbols still to come taken for Gaussian noise, reduced to
/// a few numbers z. Row 0 of z alone depends on symbol k.
///
/// All observations are in units of the noise scale.
struct search_model {
    static constexpr index max_span = channel::max_span + noise_model::order;
    static constexpr index max_ahead = 24;
    /// A step's observations, the whitened samples and then z, fill one widest vector.
    static constexpr index width = max_lanes;

    void build(const channel& from, const noise_model& noise);

    index observations() const { return sps + ahead_rows; }
    /// Samples that the look-ahead reads, from `order` before the next step's first.
    index ahead_samples() const { return ahead * sps + noise_model::order; }
    const_planar ahead_filter(index row) const
    {
        return ahead_filters + row * filter_stride;
    }
    /// What the symbol `age` steps back adds to each observation.
    const_planar column(index age) const { return columns + age * width; }

    static constexpr index filter_stride =
        padded(max_ahead * channel::max_sps + noise_model::order);

    index sps = 1;
    index span = 1; ///< of the whitened channel, in symbols
    index ahead = 0;
    index ahead_rows = 0;
    /// A squared distance Q in z ranks as softness ln(1 + Q / softness), because an
    /// impulse in the look-ahead misleads every path.
    float ahead_softness = 1;
    float freedom = 2;
    float persistence = 0;
    /// The residuals' power over that of the error which they would give a symbol.
    float resolution = 1;
    /// Of column 0.
    float first_energy = 1;
    /// The mean power of a whitened sample's signal.
    float energy = 1;
    planar_buffer whitener{ noise_model::order + 1 }; ///< oldest sample first
    planar_buffer ahead_filters{ width * filter_stride };
    planar_buffer columns{ max_span * width };

private:
    void build_look_ahead(const complex* response, float noise_scale);
};

} // namespace gr::robust::dsp
