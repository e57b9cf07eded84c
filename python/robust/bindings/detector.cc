// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/detector.h"
#include "arrays.h"

#include <gnuradio/robust/sequence_detector.h>
#include <gnuradio/robust/soft_demapper.h>

namespace gr::robust::bindings {
namespace {

py::tuple detect(const array<dsp::complex>& samples,
                 const std::vector<dsp::position>& starts,
                 int sps,
                 const array<dsp::complex>& points,
                 const std::vector<int>& labels,
                 const array<dsp::complex>& training_sequence,
                 bool adapt_after_training,
                 bool track_carrier,
                 double carrier_bandwidth,
                 int effort,
                 bool soft)
{
    dsp::detector engine(
        { sps, to_vector(points), labels, to_vector(training_sequence) },
        { { adapt_after_training, track_carrier, carrier_bandwidth }, effort });
    dsp::require(!soft || engine.bits() > 0,
                 "constellation size",
                 "a power of two for soft bits",
                 points.size());
    const dsp::index bits = soft ? engine.bits() : 0;
    array<float> soft_bits(most_symbols(samples, sps, starts) * bits);
    float* out = soft_bits.mutable_data();
    const auto [symbols, symbol_starts, slips] =
        receive(engine, samples, sps, starts, [&](dsp::index first, dsp::index count) {
            if (soft) {
                std::copy_n(engine.soft_bits(), count * bits, out + first * bits);
            }
        });
    const dsp::noise_model noise = engine.noise();
    return py::make_tuple(symbols,
                          symbol_starts,
                          soft_bits[py::slice(0, symbols.size() * bits, 1)],
                          engine.impulse_response(),
                          engine.cursor(),
                          py::make_tuple(noise.law.scale,
                                         noise.law.freedom,
                                         noise.persistence,
                                         py::tuple(py::cast(noise.whitening))),
                          to_dict(engine.status()),
                          slips);
}

} // namespace

void bind_detector(py::module_& module)
{
    using detector = sequence_detector;
    py::class_<detector, receiver, detector::sptr>(
        module,
        "sequence_detector",
        py::multiple_inheritance(),
        "Finds the likeliest symbols under heavy-tailed noise, in place of an equalizer.")
        .def(py::init([](int sps,
                         const digital::constellation_sptr& constellation,
                         const py::object& training_sequence,
                         const std::string& training_start_tag,
                         int effort,
                         bool adapt_after_training,
                         bool track_carrier,
                         double carrier_bandwidth,
                         int status_interval) {
                 auto block =
                     detector::make(sps,
                                    constellation,
                                    to_list("training_sequence", training_sequence),
                                    training_start_tag);
                 block->set_effort(effort);
                 block->set_adapt_after_training(adapt_after_training);
                 block->set_track_carrier(track_carrier);
                 block->set_carrier_bandwidth(carrier_bandwidth);
                 block->set_status_interval(status_interval);
                 return block;
             }),
             "sps"_a,
             "constellation"_a,
             "training_sequence"_a,
             "training_start_tag"_a = "corr_est",
             py::kw_only(),
             "effort"_a = 64,
             "adapt_after_training"_a = true,
             "track_carrier"_a = true,
             "carrier_bandwidth"_a = 0.0,
             "status_interval"_a = 10000)
        .def("effort",
             &detector::effort,
             without_gil(),
             "The most sequences that the search keeps.")
        .def("set_effort",
             &detector::set_effort,
             "effort"_a,
             without_gil(),
             "Keep up to so many sequences, from 1 to 256.")
        .def("impulse_response",
             &detector::impulse_response,
             without_gil(),
             "The channel estimate, with taps one sample apart.");

    py::class_<soft_demapper,
               gr::sync_interpolator,
               gr::sync_block,
               gr::block,
               gr::basic_block,
               soft_demapper::sptr>(
        module, "soft_demapper", "Heavy-tailed soft bits after any equalizer.")
        .def(py::init(&soft_demapper::make), "constellation"_a)
        .def("noise_scale",
             &soft_demapper::noise_scale,
             without_gil(),
             "The scale of the noise's Student law.")
        .def("freedom",
             &soft_demapper::freedom,
             without_gil(),
             "The degrees of freedom of the noise's Student law.")
        .def("reset", &soft_demapper::reset, without_gil(), "Forget the noise.");

    module.def("detect", &detect);
}

} // namespace gr::robust::bindings
