// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/separator.h"
#include "bindings.h"
#include "dsp/separator/hull.h"

#include <gnuradio/robust/bca_separator.h>

namespace gr::robust::bindings {
namespace {

/// Solves once, on up to eight evenly spaced pieces, and applies that to every sample.
py::tuple separate(const array<dsp::complex>& x,
                   dsp::index sources,
                   const std::vector<std::vector<dsp::complex>>& constellations,
                   double sps,
                   double rolloff)
{
    const dsp::index antennas = x.shape(0);
    const dsp::index length = x.shape(1);
    const dsp::index block = std::min(length, dsp::separator::max_block_size);
    dsp::separator separator(antennas, antennas, block, { constellations, sps, rolloff });
    const auto push = [&, samples = x.data()](dsp::index start, dsp::index count) {
        std::array<const dsp::complex*, dsp::max_antennas> rows{};
        for (dsp::index antenna = 0; antenna < antennas; ++antenna) {
            rows[antenna] = samples + antenna * length + start;
        }
        separator.push(rows.data(), count);
    };
    {
        const py::gil_scoped_release release;
        const dsp::index piece = length > block ? dsp::symbol_sampler::window : length;
        const dsp::index pieces = block / piece;
        for (dsp::index n = 0; n < pieces; ++n) {
            push((length - piece) * n / std::max<dsp::index>(pieces - 1, 1), piece);
        }
        separator.solve(sources);
    }
    const separator_status status = separator.status();
    array<dsp::complex> y({ static_cast<dsp::index>(status.num_sources), length });
    dsp::complex* out = y.mutable_data();
    {
        const py::gil_scoped_release release;
        for (dsp::index start = 0; start < length; start += block) {
            const dsp::index count = std::min(block, length - start);
            push(start, count);
            separator.apply();
            for (dsp::index i = 0; i < status.num_sources; ++i) {
                std::copy_n(separator.output(i), count, out + i * length + start);
            }
        }
    }
    return py::make_tuple(y, to_dict(status));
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
                         bool adapt,
                         int status_interval) {
                 auto block = self::make(num_inputs,
                                         num_outputs,
                                         block_size,
                                         to_list<digital::constellation_sptr>(
                                             "constellations",
                                             constellations.value_or(py::tuple()),
                                             "constellation objects"),
                                         sps.value_or(0),
                                         rolloff);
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
             "adapt"_a = true,
             "status_interval"_a = 100000)
        .def("status", &status_of<self>)
        .def(
            "reset", &self::reset, without_gil(), "Forget the sources and their outputs.")
        .def("adapt", &self::adapt)
        .def("set_adapt", &self::set_adapt, "adapt"_a)
        .def("status_interval", &self::status_interval)
        .def("set_status_interval", &self::set_status_interval, "samples"_a);

    module.def("separate", &separate);
    module.def("perimeter", &perimeter);
    module.attr("max_antennas") = dsp::max_antennas;
    module.def("fewest_samples", &dsp::unmixer::fewest_samples);
}

} // namespace gr::robust::bindings
