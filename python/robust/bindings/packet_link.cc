// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "dsp/checks.h"

#include <gnuradio/robust/burst_deframer.h>
#include <gnuradio/robust/burst_framer.h>
#include <gnuradio/robust/impulse_blanker.h>
#include <gnuradio/robust/preamble_detector.h>

namespace gr::robust::bindings {
namespace {

constexpr std::array<std::string_view, 3> mode_names{ "taper", "clip", "blank" };

blanker_mode mode_named(const std::string& name)
{
    const auto* found = std::find(mode_names.begin(), mode_names.end(), name);
    dsp::require(found != mode_names.end(), "mode", "taper, clip or blank", name);
    return static_cast<blanker_mode>(found - mode_names.begin());
}

} // namespace

void bind_packet_link(py::module_& module)
{
    using blanker = impulse_blanker;
    py::class_<blanker, gr::block, gr::basic_block, blanker::sptr>(
        module, "impulse_blanker", "Tames impulses before a filter spreads them.")
        .def(py::init([](const std::string& mode, int status_interval) {
                 auto block = blanker::make(mode_named(mode));
                 block->set_status_interval(status_interval);
                 return block;
             }),
             "mode"_a = "taper",
             py::kw_only(),
             "status_interval"_a = 100000)
        .def(
            "mode",
            [](const blanker& block) {
                return mode_names.at(static_cast<std::size_t>(block.mode()));
            },
            without_gil(),
            "What happens to a sample above the threshold.")
        .def(
            "set_mode",
            [](blanker& block, const std::string& mode) {
                block.set_mode(mode_named(mode));
            },
            "mode"_a,
            without_gil(),
            "One of taper, clip and blank.")
        .def("share_hit",
             &blanker::share_hit,
             without_gil(),
             "The share of about the last 16,000 samples that were above the threshold.")
        .def("latency",
             &blanker::latency,
             "The most samples that must follow one before it comes out.")
        .def("status_interval",
             &blanker::status_interval,
             "Samples between status messages.")
        .def("set_status_interval",
             &blanker::set_status_interval,
             "samples"_a,
             "0 sends no messages.");

    using finder = preamble_detector;
    py::class_<finder, gr::block, gr::basic_block, finder::sptr>(
        module,
        "preamble_detector",
        "Tags each burst once, at any gain and through impulses.")
        .def(py::init(
                 [](const py::object& preamble, int sps, double rate, double max_offset) {
                     return finder::make(
                         to_list("preamble", preamble), sps, rate, max_offset);
                 }),
             "preamble"_a,
             "sps"_a,
             "false_alarm_rate"_a = 1e-7,
             "max_offset"_a = 0.02)
        .def("false_alarm_rate",
             &finder::false_alarm_rate,
             without_gil(),
             "The most tags for each sample of white noise.")
        .def("set_false_alarm_rate",
             &finder::set_false_alarm_rate,
             "rate"_a,
             without_gil(),
             "1e-15 to 1e-2.")
        .def("detections", &finder::detections, "Bursts tagged so far.")
        .def("latency",
             &finder::latency,
             "The most samples that must follow one before it comes out.");

    py::class_<burst_framer,
               gr::sync_block,
               gr::block,
               gr::basic_block,
               burst_framer::sptr>(module, "burst_framer")
        .def(py::init(&burst_framer::make),
             "constellation"_a,
             "sps"_a,
             "tail"_a,
             "fill_gaps"_a);

    py::class_<burst_deframer, gr::block, gr::basic_block, burst_deframer::sptr>(
        module, "burst_deframer")
        .def(py::init(&burst_deframer::make), "constellation"_a, "sps"_a)
        .def("preamble",
             &burst_deframer::preamble,
             "The symbols that each frame begins with.")
        .def("status",
             &status_of<burst_deframer>,
             "Packet counts, and estimates from the last good packet.");
}

} // namespace gr::robust::bindings
