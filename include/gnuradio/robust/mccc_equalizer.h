// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/equalizer.h>

namespace gr::robust {

/*!
 * \brief Maximum complex correntropy equalizer: least squares that gives large errors,
 * and so impulses, next to no weight. The one to choose first.
 *
 * gr::robust::equalizer explains the arguments and the ports.
 */
class ROBUST_API mccc_equalizer : public recursive_equalizer
{
public:
    using sptr = std::shared_ptr<mccc_equalizer>;

    static sptr make(int num_taps,
                     int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence = {},
                     const std::string& training_start_tag = "corr_est",
                     int num_feedback_taps = 0);

    //! The sigma of the weight exp(-|e|^2 / (2 sigma^2)), at the constellation's scale.
    //! 0 (the default) is automatic: twice the median |e|.
    virtual double kernel_width() const = 0;
    virtual void set_kernel_width(double width) = 0;
};

} // namespace gr::robust
