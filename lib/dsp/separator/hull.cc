// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/hull.h"

namespace gr::robust::dsp {

/// Andrew's monotone chain: the lower hull from left to right, then the upper one back.
double
hull_perimeter(std::complex<double>* points, index count, std::complex<double>* scratch)
{
    std::sort(points, points + count, [](const auto& a, const auto& b) {
        return std::pair(a.real(), a.imag()) < std::pair(b.real(), b.imag());
    });
    double length = 0;
    for (const bool lower : { true, false }) {
        index size = 0;
        for (index i = 0; i < count; ++i) {
            const std::complex<double> next = points[lower ? i : count - 1 - i];
            while (size >= 2 && (std::conj(scratch[size - 1] - scratch[size - 2]) *
                                 (next - scratch[size - 1]))
                                        .imag() <= 0) {
                --size;
            }
            scratch[size++] = next;
        }
        for (index i = 1; i < size; ++i) {
            length += std::abs(scratch[i] - scratch[i - 1]);
        }
    }
    return length;
}

} // namespace gr::robust::dsp
