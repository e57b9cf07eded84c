// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/blanker.h"
#include "bindings.h"

#include <gnuradio/robust/impulse_blanker.h>

namespace gr::robust::bindings {
namespace {

constexpr std::array<std::string_view, 3> mode_names{ "taper", "clip", "blank" };

blanker_mode mode_named(const std::string& name)
{
    const auto* found = std::find(mode_names.begin(), mode_names.end(), name);
    dsp::require(found != mode_names.end(), "mode", "taper, clip or blank", name);
    return static_cast<blanker_mode>(found - mode_names.begin());
}

template <typename Block>
void bind_block(py::module_& module, const char* name)
{
    py::class_<Block, gr::block, gr::basic_block, typename Block::sptr>(
        module, name, "Tames impulses before a filter spreads them.")
        .def(py::init([](const std::string& mode,
                         int max_length,
                         double threshold,
                         int status_interval) {
                 auto block = Block::make(mode_named(mode), max_length, threshold);
                 block->set_status_interval(status_interval);
                 return block;
             }),
             "mode"_a = "taper",
             py::kw_only(),
             "max_length"_a = default_max_pulse_length,
             "threshold"_a = 0.0,
             "status_interval"_a = 100000)
        .def(
            "mode",
            [](const Block& block) {
                return mode_names.at(static_cast<std::size_t>(block.mode()));
            },
            without_gil(),
            "What happens to a sample above the threshold.")
        .def(
            "set_mode",
            [](Block& block, const std::string& mode) {
                block.set_mode(mode_named(mode));
            },
            "mode"_a,
            without_gil(),
            "One of taper, clip and blank.")
        .def("max_length", &Block::max_length, "The longest pulse to remove, in samples.")
        .def("threshold",
             &Block::threshold,
             without_gil(),
             "A multiple of the input's upper-quartile magnitude, or 0 if it is learnt.")
        .def("set_threshold",
             &Block::set_threshold,
             "threshold"_a,
             without_gil(),
             "From 1 to 1000, or 0 to have it learnt.")
        .def("share_hit",
             &Block::share_hit,
             without_gil(),
             "The share of about the last 16,000 samples that were above the threshold.")
        .def("latency",
             &Block::latency,
             "The most samples that must follow one before it comes out.")
        .def("status_interval",
             &Block::status_interval,
             "Samples between status messages.")
        .def("set_status_interval",
             &Block::set_status_interval,
             "samples"_a,
             "0 sends no messages.");
}

array<dsp::complex> blank(const array<dsp::complex>& samples, int max_length)
{
    dsp::blanker engine(max_length);
    const dsp::index size = samples.size();
    array<dsp::complex> cleaned(size);
    const dsp::complex* in = samples.data();
    dsp::complex* out = cleaned.mutable_data();
    {
        const py::gil_scoped_release release;
        for (dsp::index consumed = 0; !engine.input().finished();) {
            consumed += engine.input().push(in + consumed, size - consumed);
            if (consumed == size) {
                engine.input().finish();
            }
            for (auto span = engine.next(); span.count > 0; span = engine.next()) {
                out = std::copy_n(engine.samples(), span.count, out);
            }
        }
    }
    return cleaned;
}

} // namespace

void bind_blanker(py::module_& module)
{
    bind_block<impulse_blanker>(module, "impulse_blanker");
    bind_block<impulse_blanker_f>(module, "impulse_blanker_f");
    module.def("blank",
               &blank,
               "samples"_a,
               "max_length"_a,
               "What impulse_blanker makes of an array.");
}

} // namespace gr::robust::bindings
