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
        .def("status", &status_of<self>)
        .def("latency", &self::latency, "The longest delay, in input samples.")
        .def("adapt_after_training", &self::adapt_after_training, without_gil())
        .def("set_adapt_after_training",
             &self::set_adapt_after_training,
             "adapt"_a,
             without_gil())
        .def("track_carrier", &self::track_carrier, without_gil())
        .def("set_track_carrier", &self::set_track_carrier, "track"_a, without_gil())
        .def("carrier_bandwidth", &self::carrier_bandwidth, without_gil())
        .def("set_carrier_bandwidth",
             &self::set_carrier_bandwidth,
             "bandwidth"_a,
             without_gil())
        .def("status_interval", &self::status_interval)
        .def("set_status_interval", &self::set_status_interval, "symbols"_a);
}

} // namespace gr::robust::bindings
