// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/noise/random_words.h"
#include "dsp/noise/stable_transforms.h"

#include <gnuradio/robust/api.h>

#include <array>
#include <cstdint>

namespace gr::robust::dsp {

struct stable_law {
    double alpha = 2;
    double scale = 1;
    double beta = 0;      ///< skew; real noise only
    int burst_length = 1; ///< samples that share one amplitude; complex noise only
};

/// An endless stream of alpha-stable noise, real or isotropic complex.
template <typename Sample>
class ROBUST_API stable_noise
{
public:
    stable_noise(const stable_law& law, std::optional<std::uint64_t> seed);

    const stable_law& options() const { return d_law; }

    /// Takes effect with the next sample.
    void set_options(const stable_law& law);

    /// The stream does not depend on how it is cut into calls.
    void generate(Sample* out, index count);

private:
    void draw_batch();

    stable_law d_law;
    random_words d_random;
    std::array<std::uint32_t, stable_batch_words> d_words{};
    std::array<Sample, stable_batch> d_batch{};
    index d_used = stable_batch;
    float d_burst_amplitude = 0;
    int d_burst_left = 0;
};

} // namespace gr::robust::dsp
