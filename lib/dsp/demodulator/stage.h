// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/delay_line.h"

#include <array>
#include <cmath>

namespace gr::robust::dsp {

/// One step of the demodulator, seen as the samples that it has made.
///
/// A stage works only when the next one asks, and always in whole blocks. So the output
/// cannot depend on how the input was cut into calls.
class stage
{
public:
    stage(const stage&) = delete;
    stage& operator=(const stage&) = delete;
    virtual ~stage() = default;

    /// Makes the samples before `wanted`. Returns false if that needs more input.
    bool extend_to(position wanted)
    {
        while (d_end < wanted) {
            if (!step()) {
                return false;
            }
        }
        return true;
    }

    /// Zeros stand before position 0.
    const_planar at(position where) const { return d_samples + (where - d_begin); }

protected:
    /// The last `kept` samples stay readable. No block is longer.
    explicit stage(index kept) : d_kept(kept), d_samples(3 * kept), d_begin(-kept) {}

    /// Appends a block. Returns false, having changed nothing, if that needs more input.
    virtual bool step() = 0;

    position end() const { return d_end; }

    /// Where to write the next `count` samples.
    planar append(index count)
    {
        if (d_end + count - d_begin > 3 * d_kept) {
            copy(at(d_end - d_kept), d_kept, d_samples);
            d_begin = d_end - d_kept;
        }
        d_end += count;
        return d_samples + (d_end - count - d_begin);
    }

private:
    index d_kept;
    planar_buffer d_samples;
    position d_begin;
    position d_end = 0;
};

/// The last `Size` of a series of records, by their number. Before 0 they are empty.
template <typename Record, std::size_t Size>
class history
{
public:
    static_assert((Size & (Size - 1)) == 0,
                  "negative numbers wrap only on a power of two");

    Record& operator[](position number) { return d_records[slot(number)]; }
    const Record& operator[](position number) const { return d_records[slot(number)]; }

private:
    static std::size_t slot(position number)
    {
        return static_cast<std::size_t>(number) % Size;
    }

    std::array<Record, Size> d_records{};
};

/// Below this a power is silence.
constexpr float least_power = 1e-32f;

/// For condition(), where nothing is to be clipped.
constexpr float no_limit = 1e18f;

/// How far two spans can be taken for the same burst, by their powers: 1 if they are
/// equal, 0.6 at 3 dB and 0.01 at 10 dB. With this weight no window reaches into a gap.
inline float similarity(float power, float other)
{
    const float share = (power + least_power) / (power + other + 2 * least_power);
    const float overlap = std::max(4 * share * (1 - share), 1e-3f); // no denormals
    return (overlap * overlap) * (overlap * overlap);
}

/// The difference from the nearest whole number.
inline double wrapped(double turns) { return turns - std::floor(turns + 0.5); }

inline complex phasor_of(double turns)
{
    return std::polar(1.0f, two_pi * static_cast<float>(wrapped(turns)));
}

} // namespace gr::robust::dsp
