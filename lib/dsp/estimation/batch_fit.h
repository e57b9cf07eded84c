// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <Eigen/Core>
#include <gnuradio/robust/api.h>

namespace gr::robust::dsp {

struct batch_fit {
    Eigen::VectorXcd taps;
    double kernel_width = 0;
    int iterations = 0;
    bool converged = false;
};

/// The taps w that maximise the correntropy of `desired` and `regressors` w, by the MCCC
/// paper's fixed point from w = 0. A kernel width of 0 is automatic. There are no fewer
/// rows than columns.
ROBUST_API batch_fit fit_correntropy(const Eigen::Ref<const Eigen::MatrixXcd>& regressors,
                                     const Eigen::Ref<const Eigen::VectorXcd>& desired,
                                     double kernel_width,
                                     int max_iterations);

} // namespace gr::robust::dsp
