// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/matched_filter.h"

#include "dsp/simd/kernels.h"

#include <gnuradio/fft/window.h>
#include <gnuradio/filter/firdes.h>

#include <numeric>

namespace gr::robust::dsp {
namespace {

constexpr int pulse_symbols = 12;
/// The equalizer makes up the difference to the true one.
constexpr double usual_rolloff = 0.5;

std::vector<float> root_raised_cosine(int sps, double rolloff)
{
    return filter::firdes::root_raised_cosine(
        1, sps, 1, rolloff > 0 ? rolloff : usual_rolloff, pulse_symbols * sps + 1);
}

/// With a gain of 1 at the centre of its band.
std::vector<float> design_pulse(const waveform& signal)
{
    if (signal.shape == waveform::pulse::offset_root_raised_cosine) {
        return root_raised_cosine(2 * working_sps, signal.rolloff);
    }
    if (signal.shape == waveform::pulse::msk) {
        // Close to the main pulse of Laurent's decomposition, for MSK and for GMSK.
        std::vector<float> pulse = fft::window::hann(3 * working_sps + 1);
        const float total = std::reduce(pulse.begin(), pulse.end());
        std::for_each(pulse.begin(), pulse.end(), [&](float& tap) { tap /= total; });
        return pulse;
    }
    if (signal.shape == waveform::pulse::levels && signal.rolloff == 0) {
        // An FM receiver has shaped the pulses already, and its noise rises with
        // frequency.
        return filter::firdes::low_pass(1, working_sps, 0.65, 0.3);
    }
    return root_raised_cosine(working_sps, signal.rolloff);
}

} // namespace

matched_filter::matched_filter(stage& input, const waveform& signal)
    : stage(4096),
      d_input(input),
      d_pulse(design_pulse(signal)),
      d_finder(d_pulse, signal.max_offset),
      d_taps(static_cast<index>(d_pulse.size()))
{
    tune(0);
}

double matched_filter::latency() const
{
    const index ahead =
        d_finder.is_needed()
            ? (band_finder::reach + 2) * band_finder::hop - band_finder::hop / 2
            : block_samples + half_length();
    return static_cast<double>(ahead) / working_sps;
}

void matched_filter::tune(float centre)
{
    d_tuned = centre;
    for (index k = -half_length(); k <= half_length(); ++k) {
        d_taps.set(half_length() + k,
                   d_pulse[half_length() + k] *
                       phasor_of(-centre * static_cast<double>(k) / working_sps));
    }
}

bool matched_filter::step()
{
    if (!d_input.extend_to(end() + block_samples + half_length())) {
        return false;
    }
    if (d_finder.is_needed() && end() % band_finder::hop == 0) {
        const position number = end() / band_finder::hop;
        if (!d_finder.find(d_input, number)) {
            return false;
        }
        d_centres[number] = d_finder.found();
        if (d_finder.found().steady != d_tuned) {
            tune(d_finder.found().steady);
        }
    }
    const const_planar oldest = d_input.at(end() - half_length());
    combine({ { d_taps }, { oldest }, 2 * half_length() + 1, block_samples },
            append(block_samples));
    return true;
}

} // namespace gr::robust::dsp
