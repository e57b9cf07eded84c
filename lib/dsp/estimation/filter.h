// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/carrier.h"
#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

struct filter_shape {
    index forward_taps;
    index feedback_taps;
    index sps;

    index size() const { return forward_taps + feedback_taps; }

    /// The strongest path in the middle; with feedback, which cancels the late echoes,
    /// three quarters of the taps go to the early ones.
    index default_delay() const
    {
        return feedback_taps > 0 ? (forward_taps - 1) * 3 / 4 : (forward_taps - 1) / 2;
    }
};

/// Everything that maps input samples to symbols of unit power.
struct filter {
    explicit filter(const filter_shape& dimensions)
        : shape(dimensions),
          taps(shape.size())
    {
    }

    /// Passes the sample at the decision delay, and nothing else.
    void set_transparent();

    /// Changes the gain, and the forward taps so that the output stays the same.
    void move_gain(float new_gain);

    /// Changes the delay, and moves the forward taps with it. Those that fall off are
    /// lost.
    void move_delay(index new_delay);

    /// Multiplies the forward filter's output by a complex factor.
    void turn(complex factor);

    /// The taps as users see them: newest sample first, then newest decision first, with
    /// the gain, the carrier and the constellation's scale folded in.
    void export_taps(float constellation_scale, complex* out) const;
    void import_taps(float constellation_scale, const complex* in);

    filter_shape shape;
    /// For samples, oldest first, then for decisions, oldest first. y = taps^T x.
    planar_buffer taps;
    /// Brings the input to about unit power.
    float gain = 1;
    dsp::carrier carrier;
    /// Samples by which the newest tap is ahead of the symbol's own sample.
    index delay = 0;
};

} // namespace gr::robust::dsp
