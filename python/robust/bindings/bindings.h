// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/checks.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <complex>

namespace gr::robust::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

/// For methods that wait for a running block's lock.
using without_gil = py::call_guard<py::gil_scoped_release>;

template <typename T>
using array = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// A sequence as a vector. One too long for any block is refused before it is copied.
template <typename T = std::complex<float>>
std::vector<T>
to_list(const char* name, const py::object& values, const char* items = "numbers")
{
    constexpr std::size_t longest = 1000000;
    const std::size_t size = py::len_hint(values);
    dsp::require(size <= longest, name, "at most 1000000 long", size);
    try {
        return values.cast<std::vector<T>>();
    } catch (const std::exception&) {
        throw py::type_error(std::string(name) + " must be a sequence of " + items);
    }
}

/// A status struct as a dictionary, with the keys of the block's status message.
template <typename Status>
py::dict to_dict(const Status& status)
{
    py::dict dict;
    status.for_each([&](const char* name, const auto& value) { dict[name] = value; });
    return dict;
}

/// A block's status, fetched without the GIL.
template <typename Block>
py::dict status_of(const Block& block)
{
    return to_dict([&] {
        const py::gil_scoped_release release;
        return block.status();
    }());
}

void bind_receiver(py::module_& module);
void bind_detector(py::module_& module);
void bind_demodulator(py::module_& module);
void bind_blanker(py::module_& module);
void bind_packet_link(py::module_& module);
void bind_noise(py::module_& module);
void bind_equalizers(py::module_& module);
void bind_equalize(py::module_& module);
void bind_batch_fit(py::module_& module);
void bind_adaptive_algorithms(py::module_& module);
void bind_separator(py::module_& module);

} // namespace gr::robust::bindings
