// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <gnuradio/robust/blanker_mode.h>

#include <array>

namespace gr::robust::dsp {

/// Multiplies a sample whose power p is above the threshold T by (T / p)^exponent.
struct limiter {
    float threshold;
    /// 1/2 clips; 1, 2 and 4 taper; infinity blanks.
    float exponent;

    /// The plainest one of a mode.
    static limiter of(blanker_mode mode, float threshold);
};

/// Chooses the limiter that leaves the best SNR, from a histogram of the input's power.
///
/// Behind a nonlinearity g, the SNR of a weak signal, or of a Gaussian one of any
/// strength, rises with the efficacy (E g')^2 / E |g|^2. That needs no model of the
/// noise, and is highest with no limiter if the tails are no heavier than Gaussian.
class limiter_tuner
{
public:
    /// In upper-quartile powers. It leaves room for the level to wander.
    static constexpr float lowest_threshold = 1.5f;
    /// Complex Gaussian noise passes it once in 17 million samples. Real noise needs
    /// twice as much.
    static constexpr float highest_threshold = 12;

    /// Offers a run of samples. Once the histogram is well filled, it takes only some.
    void observe(const_planar samples, index count, float level);

    /// Its threshold is a multiple of the level.
    limiter best(blanker_mode mode);

private:
    /// Powers from 2^lowest_octave levels, in the order of a float's leading bits.
    static constexpr int lowest_octave = -3;
    static constexpr int bin_bits = 3;
    static constexpr int bins = 11 << bin_bits;

    static int bin_of(float power);
    static float edge_of(int bin);

    struct candidate {
        limiter choice;
        float efficacy;
    };
    candidate best_with(float exponent) const;
    limiter solve(blanker_mode mode) const;

    std::array<float, bins> d_counts{};
    float d_total = 0;
    bool d_is_real = false;
    int d_runs_to_skip = 0;

    blanker_mode d_mode = blanker_mode::taper;
    limiter d_best{};
    float d_samples_until_stale = 0;
};

} // namespace gr::robust::dsp
