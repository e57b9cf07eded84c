// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/robust/burst_deframer.h>
#include <gnuradio/robust/burst_framer.h>
#include <gnuradio/robust/preamble_detector.h>

namespace gr::robust::bindings {

void bind_packet_link(py::module_& module)
{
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
