// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/robust/receiver.h>

namespace gr::robust::bindings {

void bind_receiver(py::module_& module)
{
    using self = receiver;
    py::class_<self, gr::block, gr::basic_block, self::sptr>(module, "receiver")
        .def("reset",
             &self::reset,
             without_gil(),
             "Forget the channel and wait for training.")
        .def("status",
             &status_of<self>,
             "A dictionary of lock, EVM, carrier, clock and the counts of faults.")
        .def("latency", &self::latency, "The longest delay, in input samples.")
        .def("adapt_after_training",
             &self::adapt_after_training,
             without_gil(),
             "False if the taps are frozen between training sequences.")
        .def("set_adapt_after_training",
             &self::set_adapt_after_training,
             "adapt"_a,
             without_gil(),
             "With False, freeze the taps between training sequences.")
        .def("track_carrier",
             &self::track_carrier,
             without_gil(),
             "True if the carrier is found and followed.")
        .def("set_track_carrier",
             &self::set_track_carrier,
             "track"_a,
             without_gil(),
             "Find and follow the carrier's phase and frequency.")
        .def("carrier_bandwidth",
             &self::carrier_bandwidth,
             without_gil(),
             "The PLL's bandwidth as it was set; 0 is automatic.")
        .def("set_carrier_bandwidth",
             &self::set_carrier_bandwidth,
             "bandwidth"_a,
             without_gil(),
             "In radians a symbol, up to 0.2. 0 is automatic.")
        .def(
            "status_interval", &self::status_interval, "Symbols between status messages.")
        .def("set_status_interval",
             &self::set_status_interval,
             "symbols"_a,
             "Symbols between status messages; 0 sends none.");
}

} // namespace gr::robust::bindings
