// SPDX-License-Identifier: GPL-3.0-or-later
// For mccc_fit() in similarity.py.
#include "bindings.h"

#include "dsp/estimation/batch_fit.h"

#include <pybind11/eigen.h>

namespace gr::robust::bindings {

void bind_batch_fit(py::module_& module)
{
    module.def(
        "mccc_fit",
        [](const Eigen::Ref<const Eigen::MatrixXcd>& regressors,
           const Eigen::Ref<const Eigen::VectorXcd>& desired,
           double kernel_width,
           int max_iterations) {
            auto fit =
                dsp::fit_correntropy(regressors, desired, kernel_width, max_iterations);
            return std::tuple(
                std::move(fit.taps), fit.kernel_width, fit.iterations, fit.converged);
        },
        without_gil());
}

} // namespace gr::robust::bindings
