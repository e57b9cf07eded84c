// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/numbers.h"

#include <algorithm>
#include <cstddef>
#include <new>
#include <vector>

namespace gr::robust::dsp {

/// Signed, so that differences of positions need no care.
using index = std::ptrdiff_t;

/// Floats in the widest vector. Kernels read and write whole vectors, past the last item.
constexpr index max_lanes = 16;

constexpr index padded(index size)
{
    return (size + max_lanes - 1) / max_lanes * max_lanes;
}

/// An allocator for which no aligned vector straddles a cache line.
template <typename T>
struct line_allocator {
    using value_type = T;
    static constexpr std::align_val_t alignment{ max_lanes * sizeof(float) };

    T* allocate(std::size_t size)
    {
        return static_cast<T*>(::operator new(size * sizeof(T), alignment));
    }
    void deallocate(T* data, std::size_t /*size*/) { ::operator delete(data, alignment); }
    bool operator==(const line_allocator& /*other*/) const { return true; }
    bool operator!=(const line_allocator& /*other*/) const { return false; }
};

/// Zeroed floats with room for the kernels' overrun.
class float_buffer
{
public:
    explicit float_buffer(index size) : d_data(padded(size) + 2 * max_lanes) {}

    float* data() { return d_data.data(); }
    const float* data() const { return d_data.data(); }
    float& operator[](index i) { return d_data[i]; }
    float operator[](index i) const { return d_data[i]; }
    void clear() { std::fill(d_data.begin(), d_data.end(), 0.0f); }

private:
    std::vector<float, line_allocator<float>> d_data;
};

/// A pointer to complex numbers whose real and imaginary parts lie in separate arrays.
template <typename Float>
struct basic_planar {
    Float* re;
    Float* im;

    basic_planar operator+(index offset) const { return { re + offset, im + offset }; }
    complex operator[](index i) const { return { re[i], im[i] }; }
    operator basic_planar<const float>() const { return { re, im }; }
    void set(index i, complex value) const
    {
        re[i] = value.real();
        im[i] = value.imag();
    }
};
using planar = basic_planar<float>;
using const_planar = basic_planar<const float>;

/// Copies exactly `count` items. The ranges may overlap if `to` comes first.
inline void copy(const_planar from, index count, planar to)
{
    std::copy_n(from.re, count, to.re);
    std::copy_n(from.im, count, to.im);
}

/// Appends `count` items to a history of `size`, whose oldest fall out.
inline void shift_in(const_planar from, index count, planar history, index size)
{
    const index kept = std::max<index>(size - count, 0);
    copy(history + (size - kept), kept, history);
    copy(from + (count - (size - kept)), size - kept, history + kept);
}

inline void fill_zeros(planar to, index count)
{
    std::fill_n(to.re, count, 0.0f);
    std::fill_n(to.im, count, 0.0f);
}

class planar_buffer
{
public:
    explicit planar_buffer(index size) : d_re(size), d_im(size) {}

    operator planar() { return { d_re.data(), d_im.data() }; }
    operator const_planar() const { return { d_re.data(), d_im.data() }; }
    planar operator+(index offset) { return planar(*this) + offset; }
    const_planar operator+(index offset) const { return const_planar(*this) + offset; }
    complex operator[](index i) const { return { d_re[i], d_im[i] }; }
    void set(index i, complex value) { planar(*this).set(i, value); }
    void clear()
    {
        d_re.clear();
        d_im.clear();
    }

private:
    float_buffer d_re;
    float_buffer d_im;
};

} // namespace gr::robust::dsp
