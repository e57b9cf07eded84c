// SPDX-License-Identifier: GPL-3.0-or-later
// The equalizer engine on an array, for equalize() in equalization.py.
#include "arrays.h"
#include "dsp/equalizer/equalizer.h"
#include "dsp/estimation/algorithm_names.h"

namespace gr::robust::bindings {
namespace {

py::tuple equalize(const array<dsp::complex>& samples,
                   const std::vector<dsp::position>& starts,
                   const std::string& algorithm,
                   int num_taps,
                   int num_feedback_taps,
                   int sps,
                   const array<dsp::complex>& points,
                   const array<dsp::complex>& training_sequence,
                   bool adapt_after_training,
                   bool track_carrier,
                   double carrier_bandwidth,
                   bool clip_impulses,
                   int decision_delay,
                   double kernel_width,
                   double step_size,
                   double forgetting_factor,
                   const std::optional<array<dsp::complex>>& initial_taps)
{
    dsp::equalizer engine({ dsp::algorithm_named(algorithm),
                            num_taps,
                            num_feedback_taps,
                            sps,
                            to_vector(points),
                            to_vector(training_sequence) },
                          { { adapt_after_training, track_carrier, carrier_bandwidth },
                            clip_impulses,
                            decision_delay,
                            kernel_width,
                            step_size,
                            forgetting_factor });
    if (initial_taps) {
        engine.set_taps(to_vector(*initial_taps));
    }
    const auto [symbols, symbol_starts, slips] =
        receive(engine, samples, sps, starts, [](auto...) {});
    array<dsp::complex> taps(engine.num_taps());
    engine.get_taps(taps.mutable_data());
    return py::make_tuple(symbols,
                          symbol_starts,
                          taps,
                          engine.decision_delay(),
                          to_dict(engine.status()),
                          slips);
}

} // namespace

void bind_equalize(py::module_& module)
{
    module.def("equalize", &equalize);
    module.attr("max_taps") = dsp::equalizer_design::max_taps;
}

} // namespace gr::robust::bindings
