// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/filter.h"

namespace gr::robust::dsp {
namespace {

/// Calls visit(user's index, own index, factor from own tap to user's) for every tap.
template <typename Visitor>
void for_each_tap(const filter& self, float constellation_scale, Visitor visit)
{
    const double step = self.carrier.frequency / static_cast<double>(self.shape.sps);
    const double newest = self.carrier.phase + step * static_cast<double>(self.delay);
    auto factor = std::polar<double>(self.gain * constellation_scale, -2 * pi * newest);
    const auto advance = std::polar(1.0, 2 * pi * step);
    for (index i = 0; i < self.shape.forward_taps; ++i, factor *= advance) {
        visit(i, self.shape.forward_taps - 1 - i, factor);
    }
    for (index i = 0; i < self.shape.feedback_taps; ++i) {
        visit(self.shape.forward_taps + i, self.shape.size() - 1 - i, 1.0);
    }
}

} // namespace

void filter::set_transparent()
{
    taps.clear();
    taps.set(shape.forward_taps - 1 - delay, 1);
}

void filter::move_gain(float new_gain)
{
    for (index i = 0; i < shape.forward_taps; ++i) {
        taps.set(i, taps[i] * (gain / new_gain));
    }
    gain = new_gain;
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

void filter::turn(complex factor)
{
    gain *= std::abs(factor);
    carrier.phase -= std::arg(factor) / two_pi;
}

void filter::export_taps(float constellation_scale, complex* out) const
{
    for_each_tap(*this,
                 constellation_scale,
                 [&](index user, index own, std::complex<double> factor) {
                     out[user] = complex(std::complex<double>(taps[own]) * factor);
                 });
}

void filter::import_taps(float constellation_scale, const complex* in)
{
    carrier.phase = 0;
    for_each_tap(*this,
                 constellation_scale,
                 [&](index user, index own, std::complex<double> factor) {
                     taps.set(own, complex(std::complex<double>(in[user]) / factor));
                 });
}

} // namespace gr::robust::dsp
