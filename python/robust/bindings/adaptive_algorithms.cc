// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/robust/adaptive_algorithms.h>

namespace gr::robust::bindings {

void bind_adaptive_algorithms(py::module_& module)
{
    using rls = adaptive_algorithm_rls;
    py::class_<rls, digital::adaptive_algorithm, rls::sptr>(
        module,
        "adaptive_algorithm_rls",
        "Recursive least squares for the stock equalizers.")
        .def(py::init(&rls::make), "constellation"_a, "forgetting_factor"_a = 0.999);

    using mccc = adaptive_algorithm_mccc;
    py::class_<mccc, digital::adaptive_algorithm, mccc::sptr>(
        module,
        "adaptive_algorithm_mccc",
        "Maximum complex correntropy for the stock equalizers.")
        .def(py::init(&mccc::make),
             "constellation"_a,
             "forgetting_factor"_a = 0.999,
             "kernel_width"_a = 0.0);
}

} // namespace gr::robust::bindings
