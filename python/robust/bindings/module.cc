// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "dsp/simd/targets.h"

PYBIND11_MODULE(_robust, module)
{
    using namespace gr::robust;
    using namespace pybind11::literals;

    // These register the base classes and the constellations.
    pybind11::module_::import("gnuradio.gr");
    pybind11::module_::import("gnuradio.digital");

    bindings::bind_blanker(module);
    bindings::bind_packet_link(module);
    bindings::bind_noise(module);
    bindings::bind_receiver(module);
    bindings::bind_detector(module);
    bindings::bind_demodulator(module);
    bindings::bind_equalizers(module);
    bindings::bind_equalize(module);
    bindings::bind_batch_fit(module);
    bindings::bind_adaptive_algorithms(module);
    bindings::bind_separator(module);

    module.def("simd_targets",
               &dsp::simd_targets,
               "The instruction sets that this build and this CPU share, best first.");
    module.def("select_simd_target",
               &dsp::select_simd_target,
               "name"_a,
               "Hold all blocks to one of simd_targets(). Call it while nothing runs.");
}
