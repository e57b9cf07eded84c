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
template <typename Sample>
class ROBUST_API impulse_blanker_blk : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<impulse_blanker_blk>;

    /*!
     * \param mode What happens to a sample above the threshold.
     * \param max_length The longest pulse to remove, from 1 to 65,536 samples. A rise in
     *                   level that lasts longer, or comes often, is signal.
     * \param threshold See threshold().
     */
    static sptr make(blanker_mode mode = blanker_mode::taper,
                     int max_length = default_max_pulse_length,
                     double threshold = 0);

    virtual blanker_mode mode() const = 0;
    virtual void set_mode(blanker_mode mode) = 0;

    virtual int max_length() const = 0;

    //! From 1 to 1,000 times the input's upper-quartile magnitude, or 0 to have it
    //! learnt.
    virtual double threshold() const = 0;
    virtual void set_threshold(double threshold) = 0;

    //! The share of about the last 16,000 samples that were above the threshold.
    virtual double share_hit() const = 0;

    //! The most samples that must follow one before it comes out.
    virtual int latency() const = 0;

    //! Samples between status messages, 100,000 by default; 0 sends none.
    virtual int status_interval() const = 0;
    virtual void set_status_interval(int samples) = 0;
};

using impulse_blanker = impulse_blanker_blk<gr_complex>;
using impulse_blanker_f = impulse_blanker_blk<float>;

} // namespace gr::robust
