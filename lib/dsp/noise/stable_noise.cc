// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/noise/stable_noise.h"

#include "dsp/checks.h"

namespace gr::robust::dsp {

template <typename Sample>
stable_noise<Sample>::stable_noise(const stable_law& law,
                                   std::optional<std::uint64_t> seed)
    : d_random(seed)
{
    set_options(law);
}

template <typename Sample>
void stable_noise<Sample>::set_options(const stable_law& law)
{
    require(law.alpha > 0 && law.alpha <= 2, "alpha", "above 0 and at most 2", law.alpha);
    in_range("scale", law.scale, 0, 1e30);
    in_range("beta", law.beta, -1, 1);
    in_range("burst_length", law.burst_length, 1, 1000000);
    d_law = law;
    d_used = stable_batch;
    d_burst_left = 0;
}

template <typename Sample>
void stable_noise<Sample>::generate(Sample* out, index count)
{
    while (count > 0) {
        if (d_used == stable_batch) {
            draw_batch();
            d_used = 0;
        }
        const index taken = std::min(count, stable_batch - d_used);
        out = std::copy_n(d_batch.begin() + d_used, taken, out);
        d_used += taken;
        count -= taken;
    }
}

template <typename Sample>
void stable_noise<Sample>::draw_batch()
{
    d_random.fill(d_words.data(), stable_batch_words);
    if constexpr (std::is_same_v<Sample, float>) {
        real_stable(d_words.data(), d_law.alpha, d_law.beta, d_law.scale, d_batch.data());
    } else {
        std::array<float, stable_batch> amplitudes;
        log_mixing_amplitude(d_words.data(), d_law.alpha, amplitudes.data());
        if (d_law.burst_length > 1) {
            for (float& amplitude : amplitudes) {
                if (d_burst_left-- == 0) {
                    d_burst_amplitude = amplitude;
                    d_burst_left = d_law.burst_length - 1;
                }
                amplitude = d_burst_amplitude;
            }
        }
        d_random.fill(d_words.data(), stable_batch_words);
        mixed_gaussian(d_words.data(), amplitudes.data(), d_law.scale, d_batch.data());
    }
}

template class stable_noise<float>;
template class stable_noise<complex>;

} // namespace gr::robust::dsp
