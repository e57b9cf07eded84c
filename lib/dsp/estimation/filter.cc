// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/filter.h"

namespace gr::robust::dsp {

void filter::set_transparent()
{
    taps.clear();
    taps.set(cursor(), 1);
}

void filter::scale_forward_taps(float factor)
{
    for (index i = 0; i < shape.forward_taps; ++i) {
        taps.set(i, taps[i] * factor);
    }
}

void filter::move_delay(index new_delay)
{
    const index shift = new_delay - delay;
    const index count = shape.forward_taps;
    for (index n = 0; n < count; ++n) {
        const index i = shift > 0 ? n : count - 1 - n;
        taps.set(i, i + shift >= 0 && i + shift < count ? taps[i + shift] : 0);
    }
    delay = new_delay;
}

} // namespace gr::robust::dsp
