// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/equalizer.h>

namespace gr::robust {

/*!
 * \brief Least-absolute-deviation equalizer: LMS on the sign of the error.
 *
 * gr::robust::equalizer explains the arguments and the ports.
 */
class ROBUST_API lad_equalizer : public gradient_equalizer
{
public:
    using sptr = std::shared_ptr<lad_equalizer>;

    static sptr make(int num_taps,
                     int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence = {},
                     const std::string& training_start_tag = "corr_est",
                     int num_feedback_taps = 0);
};

} // namespace gr::robust
