// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/robust/api.h>
#include <gnuradio/robust/blanker_mode.h>

namespace gr::robust {

/*!
 * \brief Tames impulses before a filter spreads them. It sets its own threshold.
 *
 * Output sample i belongs to input sample i. The message port "status" sends share_hit
 * and bad_samples.
 */
class ROBUST_API impulse_blanker : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<impulse_blanker>;

    static sptr make(blanker_mode mode = blanker_mode::taper);

    virtual blanker_mode mode() const = 0;
    virtual void set_mode(blanker_mode mode) = 0;

    //! The share of about the last 16,000 samples that were above the threshold.
    virtual double share_hit() const = 0;

    //! The most samples that must follow one before it comes out.
    virtual int latency() const = 0;

    //! Samples between status messages, 100,000 by default; 0 sends none.
    virtual int status_interval() const = 0;
    virtual void set_status_interval(int samples) = 0;
};

} // namespace gr::robust
