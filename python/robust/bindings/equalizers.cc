// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/robust/clms_equalizer.h>
#include <gnuradio/robust/crls_equalizer.h>
#include <gnuradio/robust/lad_equalizer.h>
#include <gnuradio/robust/mccc_equalizer.h>

namespace gr::robust::bindings {
namespace {

/// A constructor keyword that only some equalizers have. Its default, 0, is automatic.
template <typename Owner>
struct tuning {
    const char* name;
    void (Owner::*set)(double);
};

template <typename>
using tuning_value = double;

template <typename Block, typename Base, typename... Owners>
auto bind_block(py::module_& module,
                const char* name,
                const char* doc,
                tuning<Owners>... tunings)
{
    const auto make = [=](int num_taps,
                          int sps,
                          const digital::constellation_sptr& constellation,
                          const py::object& training_sequence,
                          const std::string& training_start_tag,
                          int num_feedback_taps,
                          bool adapt_after_training,
                          bool track_carrier,
                          double carrier_bandwidth,
                          bool clip_impulses,
                          int decision_delay,
                          int status_interval,
                          tuning_value<Owners>... values) {
        auto block = Block::make(num_taps,
                                 sps,
                                 constellation,
                                 to_list("training_sequence", training_sequence),
                                 training_start_tag,
                                 num_feedback_taps);
        block->set_adapt_after_training(adapt_after_training);
        block->set_track_carrier(track_carrier);
        block->set_carrier_bandwidth(carrier_bandwidth);
        block->set_clip_impulses(clip_impulses);
        block->set_decision_delay(decision_delay);
        block->set_status_interval(status_interval);
        (((*block).*tunings.set)(values), ...);
        return block;
    };
    return py::class_<Block, Base, typename Block::sptr>(
               module, name, py::multiple_inheritance(), doc)
        .def(py::init(make),
             "num_taps"_a,
             "sps"_a,
             "constellation"_a,
             "training_sequence"_a = py::tuple(),
             "training_start_tag"_a = "corr_est",
             "num_feedback_taps"_a = 0,
             py::kw_only(),
             "adapt_after_training"_a = true,
             "track_carrier"_a = true,
             "carrier_bandwidth"_a = 0.0,
             "clip_impulses"_a = true,
             "decision_delay"_a = -1,
             "status_interval"_a = 10000,
             (py::arg(tunings.name) = 0.0)...);
}

void bind_common_methods(py::module_& module)
{
    using self = equalizer;
    py::class_<self, receiver, self::sptr>(
        module, "equalizer", py::multiple_inheritance())
        .def("taps",
             &self::taps,
             without_gil(),
             "Forward taps, newest sample first, then feedback taps, newest decision "
             "first.")
        .def(
            "set_taps",
            [](self& block, const py::object& taps) {
                const auto values = to_list("taps", taps);
                const py::gil_scoped_release release;
                block.set_taps(values);
            },
            "taps"_a,
            "Use these taps at once, in the order of taps().")
        .def("decision_delay",
             &self::decision_delay,
             without_gil(),
             "The taps ahead of the symbol's own sample.")
        .def("set_decision_delay",
             &self::set_decision_delay,
             "delay"_a,
             without_gil(),
             "From 0 to num_taps - 1. With -1, each fit chooses.")
        .def("clip_impulses",
             &self::clip_impulses,
             without_gil(),
             "True if the input is clipped.")
        .def("set_clip_impulses",
             &self::set_clip_impulses,
             "clip"_a,
             without_gil(),
             "Clip the input at the level that gives the least error.");

    using recursive = recursive_equalizer;
    py::class_<recursive, self, std::shared_ptr<recursive>>(
        module, "recursive_equalizer", py::multiple_inheritance())
        .def("forgetting_factor",
             &recursive::forgetting_factor,
             without_gil(),
             "The textbook recursion's, or 0.")
        .def("set_forgetting_factor",
             &recursive::set_forgetting_factor,
             "factor"_a,
             without_gil(),
             "Above 0, run the textbook recursion with this factor.");

    using gradient = gradient_equalizer;
    py::class_<gradient, self, std::shared_ptr<gradient>>(
        module, "gradient_equalizer", py::multiple_inheritance())
        .def("step_size",
             &gradient::step_size,
             without_gil(),
             "The textbook recursion's, or 0.")
        .def("set_step_size",
             &gradient::set_step_size,
             "step"_a,
             without_gil(),
             "Above 0, run the textbook recursion with this step.");
}

} // namespace

void bind_equalizers(py::module_& module)
{
    bind_common_methods(module);

    const tuning<recursive_equalizer> forgetting{
        "forgetting_factor", &recursive_equalizer::set_forgetting_factor
    };
    const tuning<gradient_equalizer> step{ "step_size",
                                           &gradient_equalizer::set_step_size };
    const tuning<mccc_equalizer> width{ "kernel_width",
                                        &mccc_equalizer::set_kernel_width };

    bind_block<mccc_equalizer, recursive_equalizer>(
        module,
        "mccc_equalizer",
        "Maximum complex correntropy equalizer.",
        forgetting,
        width)
        .def("kernel_width",
             &mccc_equalizer::kernel_width,
             without_gil(),
             "The width as it was set; 0 is automatic.")
        .def("set_kernel_width",
             &mccc_equalizer::set_kernel_width,
             "width"_a,
             without_gil(),
             "At the constellation's scale. 0 is twice the median error.");
    bind_block<crls_equalizer, recursive_equalizer>(
        module,
        "crls_equalizer",
        "Complex recursive least-squares equalizer.",
        forgetting);
    bind_block<clms_equalizer, gradient_equalizer>(
        module, "clms_equalizer", "Complex least-mean-squares equalizer.", step);
    bind_block<lad_equalizer, gradient_equalizer>(
        module, "lad_equalizer", "Least-absolute-deviation equalizer.", step);
}

} // namespace gr::robust::bindings
