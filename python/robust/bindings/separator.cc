// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/separator.h"
#include "bindings.h"
#include "dsp/separator/hull.h"

#include <gnuradio/robust/bca_separator.h>

namespace gr::robust::bindings {
namespace {

/// Solves once, on an excerpt, and applies that to every sample. Returns all the outputs.
py::tuple separate(const array<dsp::complex>& x,
                   const array<dsp::complex>& excerpt,
                   const std::vector<std::vector<dsp::complex>>& constellations,
                   double sps,
                   double rolloff,
                   dsp::index num_sources,
                   const std::vector<double>& wanted_band,
                   const std::vector<dsp::complex>& wanted_preamble)
{
    const dsp::index antennas = x.shape(0);
    const dsp::index length = x.shape(1);
    const dsp::index block = excerpt.shape(1);
    dsp::separator separator(
        antennas,
        antennas,
        block,
        { constellations, sps, rolloff, num_sources, wanted_band, wanted_preamble },
        true);
    const auto push =
        [&](const dsp::complex* first, dsp::index stride, dsp::index count) {
            std::array<const dsp::complex*, dsp::max_antennas> rows{};
            for (dsp::index antenna = 0; antenna < antennas; ++antenna) {
                rows[antenna] = first + antenna * stride;
            }
            return separator.push(rows.data(), count);
        };
    array<dsp::complex> y({ antennas, length });
    dsp::complex* out = y.mutable_data();
    {
        const py::gil_scoped_release release;
        push(excerpt.data(), block, block);
        separator.solve();
        for (dsp::index start = 0; start < length; start += block) {
            const dsp::index count = push(x.data() + start, length, length - start);
            separator.apply();
            for (dsp::index i = 0; i < antennas; ++i) {
                std::copy_n(separator.output(i), count, out + i * length + start);
            }
        }
    }
    return py::make_tuple(y, to_dict(separator.status()));
}

double perimeter(const array<std::complex<double>>& y)
{
    std::vector<std::complex<double>> points(y.data(), y.data() + y.size());
    const auto count = y.size();
    const py::gil_scoped_release release;
    points.resize(2 * count + 1);
    return dsp::hull_perimeter(points.data(), count, points.data() + count);
}

} // namespace

void bind_separator(py::module_& module)
{
    using self = bca_separator;
    py::class_<self, gr::block, gr::basic_block, self::sptr>(
        module,
        "bca_separator",
        "Blind source separation by the minimum-perimeter criterion.")
        .def(py::init([](int num_inputs,
                         int num_outputs,
                         int block_size,
                         const std::optional<py::object>& constellations,
                         std::optional<double> sps,
                         double rolloff,
                         std::optional<int> num_sources,
                         const std::optional<py::object>& wanted_band,
                         const std::optional<py::object>& wanted_preamble,
                         bool adapt,
                         int status_interval) {
                 auto block = self::make(
                     num_inputs,
                     num_outputs,
                     block_size,
                     to_list<digital::constellation_sptr>(
                         "constellations",
                         constellations.value_or(py::tuple()),
                         "constellation objects"),
                     sps.value_or(0),
                     rolloff,
                     num_sources.value_or(0),
                     to_list<double>("wanted_band", wanted_band.value_or(py::tuple())),
                     to_list("wanted_preamble", wanted_preamble.value_or(py::tuple())));
                 block->set_adapt(adapt);
                 block->set_status_interval(status_interval);
                 return block;
             }),
             "num_inputs"_a,
             "num_outputs"_a,
             "block_size"_a = 1024,
             "constellations"_a = py::none(),
             "sps"_a = py::none(),
             "rolloff"_a = 0.35,
             py::kw_only(),
             "num_sources"_a = py::none(),
             "wanted_band"_a = py::none(),
             "wanted_preamble"_a = py::none(),
             "adapt"_a = true,
             "status_interval"_a = 100000)
        .def("status",
             &status_of<self>,
             "The solution for the last block, as a dictionary.")
        .def(
            "reset", &self::reset, without_gil(), "Forget the sources and their outputs.")
        .def("adapt", &self::adapt, "False if the matrix is held.")
        .def(
            "set_adapt", &self::set_adapt, "adapt"_a, "Hold the matrix, or let it adapt.")
        .def(
            "status_interval", &self::status_interval, "Samples between status messages.")
        .def("set_status_interval",
             &self::set_status_interval,
             "samples"_a,
             "Set the samples between status messages; 0 sends none.");

    module.def("separate", &separate);
    module.def("perimeter", &perimeter);
    module.attr("max_antennas") = dsp::max_antennas;
    module.def("fewest_samples", &dsp::separator::fewest_samples);
    module.attr("max_block_size") = dsp::separator::max_block_size;
    module.attr("symbol_window") = dsp::symbol_sampler::window;
}

} // namespace gr::robust::bindings
