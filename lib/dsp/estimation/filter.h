// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

struct filter_shape {
    index forward_taps;
    index feedback_taps;
    index sps;

    index size() const { return forward_taps + feedback_taps; }
    /// The samples that so many outputs are made from.
    index samples_for(index count) const { return (count - 1) * sps + forward_taps; }

    /// The strongest path in the middle; with feedback, which cancels the late echoes,
    /// three quarters of the taps go to the early ones.
    index default_delay() const
    {
        return feedback_taps > 0 ? (forward_taps - 1) * 3 / 4 : (forward_taps - 1) / 2;
    }
};

/// A decimating FIR filter, with feedback from the past of the desired signal.
struct filter {
    explicit filter(const filter_shape& dimensions)
        : shape(dimensions),
          taps(shape.size())
    {
    }

    /// The tap on an output's own sample.
    index cursor() const { return shape.forward_taps - 1 - delay; }

    /// Passes the sample at the cursor, and nothing else.
    void set_transparent();
    void scale_forward_taps(float factor);
    /// Changes the delay, and moves the forward taps with it. Those that fall off are
    /// lost.
    void move_delay(index new_delay);

    filter_shape shape;
    /// For samples, oldest first, then for the desired signal, oldest first. y = taps^T
    /// x.
    planar_buffer taps;
    /// Samples by which the newest tap is ahead of the output's own sample.
    index delay = 0;
};

} // namespace gr::robust::dsp
