// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <random>
#include <vector>

namespace gr::robust::dsp::test {

inline std::vector<complex> qpsk()
{
    return { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } };
}

/// Seeded symbols and noise for the tests of single classes.
class random_symbols
{
public:
    explicit random_symbols(unsigned seed) : d_engine(seed) {}

    float normal() { return d_normal(d_engine); }
    /// Circular, of this power.
    complex noise(float power)
    {
        return complex{ normal(), normal() } * std::sqrt(power / 2);
    }
    complex symbol() { return d_points[d_engine() % d_points.size()]; }

private:
    std::mt19937 d_engine;
    std::normal_distribution<float> d_normal;
    std::vector<complex> d_points = qpsk();
};

/// value(t) for t from 0.
template <typename Value>
planar_buffer tabulate(index count, Value value)
{
    planar_buffer values(count);
    for (index t = 0; t < count; ++t) {
        values.set(t, value(t));
    }
    return values;
}

} // namespace gr::robust::dsp::test
