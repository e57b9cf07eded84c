// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/equalizer.h>

namespace gr::robust {

/*!
 * \brief Complex recursive least-squares equalizer.
 *
 * gr::robust::equalizer explains the arguments and the ports.
 */
class ROBUST_API crls_equalizer : public recursive_equalizer
{
public:
    using sptr = std::shared_ptr<crls_equalizer>;

    static sptr make(int num_taps,
                     int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence = {},
                     const std::string& training_start_tag = "corr_est",
                     int num_feedback_taps = 0);
};

} // namespace gr::robust
