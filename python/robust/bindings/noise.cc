// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "dsp/checks.h"
#include "dsp/noise/stable_noise.h"

#include <gnuradio/robust/alpha_stable_noise_source.h>
#include <gnuradio/robust/tag_delay.h>

namespace gr::robust::bindings {
namespace {

std::optional<std::uint64_t> checked_seed(const std::optional<py::object>& seed)
{
    if (!seed) {
        return std::nullopt;
    }
    dsp::require(py::isinstance(*seed, py::module_::import("numbers").attr("Integral")),
                 "seed",
                 "None or an integer",
                 std::string(py::str(py::type::handle_of(*seed))));
    const py::int_ value = py::module_::import("operator").attr("index")(*seed);
    dsp::require(value >= py::int_(0) && value <= py::int_(UINT64_MAX),
                 "seed",
                 "None or from 0 to 2**64 - 1",
                 std::string(py::str(py::handle(value))));
    return value.cast<std::uint64_t>();
}

template <typename Sample>
void fill_with_noise(py::array_t<Sample, py::array::c_style> out,
                     double alpha,
                     double scale,
                     double beta,
                     int burst_length,
                     const std::optional<py::object>& seed)
{
    dsp::stable_noise<Sample> noise({ alpha, scale, beta, burst_length },
                                    checked_seed(seed));
    Sample* samples = out.mutable_data();
    const auto count = out.size();
    const py::gil_scoped_release release;
    noise.generate(samples, count);
}

} // namespace

void bind_noise(py::module_& module)
{
    using source = alpha_stable_noise_source;
    using source_c = alpha_stable_noise_source_c;
    using source_f = alpha_stable_noise_source_f;

    py::class_<source,
               gr::sync_block,
               gr::block,
               gr::basic_block,
               std::shared_ptr<source>>(module, "alpha_stable_noise_source")
        .def("alpha",
             &source::alpha,
             without_gil(),
             "The tail index. Lower is more impulsive.")
        .def("set_alpha",
             &source::set_alpha,
             "alpha"_a,
             without_gil(),
             "Above 0 and at most 2, which is Gaussian.")
        .def("scale",
             &source::scale,
             without_gil(),
             "An amplitude. The dispersion is scale^alpha.")
        .def("set_scale", &source::set_scale, "scale"_a, without_gil(), "0 to 1e30.");

    py::class_<source_c, source, source_c::sptr>(
        module,
        "alpha_stable_noise_source_c",
        py::multiple_inheritance(),
        "Isotropic alpha-stable noise: E exp(j Re(w* n)) = exp(-(scale |w|)^alpha).")
        .def(py::init([](double alpha,
                         double scale,
                         const std::optional<py::object>& seed,
                         int burst_length) {
                 return source_c::make(alpha, scale, checked_seed(seed), burst_length);
             }),
             "alpha"_a,
             "scale"_a = 1.0,
             "seed"_a = py::none(),
             "burst_length"_a = 1)
        .def("burst_length",
             &source_c::burst_length,
             without_gil(),
             "Samples that share one random amplitude.")
        .def("set_burst_length",
             &source_c::set_burst_length,
             "burst_length"_a,
             without_gil(),
             "1 (white noise) to 1,000,000.");

    py::class_<source_f, source, source_f::sptr>(
        module,
        "alpha_stable_noise_source_f",
        py::multiple_inheritance(),
        "Real alpha-stable noise, as SciPy's levy_stable in the S1 parameterization.")
        .def(py::init([](double alpha,
                         double scale,
                         double beta,
                         const std::optional<py::object>& seed) {
                 return source_f::make(alpha, scale, beta, checked_seed(seed));
             }),
             "alpha"_a,
             "scale"_a = 1.0,
             "beta"_a = 0.0,
             "seed"_a = py::none())
        .def("beta", &source_f::beta, without_gil(), "The skew.")
        .def("set_beta",
             &source_f::set_beta,
             "beta"_a,
             without_gil(),
             "-1 to 1; 0 is symmetric.");

    py::class_<tag_delay, gr::sync_block, gr::block, gr::basic_block, tag_delay::sptr>(
        module, "tag_delay")
        .def(py::init(&tag_delay::make))
        .def("set_delay",
             &tag_delay::set_delay,
             "samples"_a,
             "Tags move this many samples later.");

    module.def("fill_with_real_noise", &fill_with_noise<float>);
    module.def("fill_with_complex_noise", &fill_with_noise<gr_complex>);
}

} // namespace gr::robust::bindings
