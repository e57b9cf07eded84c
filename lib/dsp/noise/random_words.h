// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <array>
#include <cstdint>
#include <optional>

namespace gr::robust::dsp {

/// Random 32-bit words from max_lanes interleaved xoshiro128++ generators (Blackman and
/// Vigna). A seed gives the same words on every CPU.
class random_words
{
public:
    /// With no seed, the operating system supplies one.
    explicit random_words(std::optional<std::uint64_t> seed);

    /// `count` must be a multiple of max_lanes.
    void fill(std::uint32_t* words, index count);

private:
    std::array<std::uint32_t, 4 * max_lanes> d_state{};
};

} // namespace gr::robust::dsp
