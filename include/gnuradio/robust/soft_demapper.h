// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/api.h>
#include <gnuradio/sync_interpolator.h>

namespace gr::robust {

/*!
 * \brief Soft bits that impulses cannot make overconfident, after any equalizer.
 *
 * The input is symbols at the constellation's scale. For each there are log2(points)
 * floats, most significant bit first and positive for a 1. Each is a quarter of the
 * log-likelihood ratio, limited to 2.6, which suits the stock FEC decoders. The block
 * learns the noise.
 */
class ROBUST_API soft_demapper : virtual public gr::sync_interpolator
{
public:
    using sptr = std::shared_ptr<soft_demapper>;

    //! \param constellation One-dimensional, with a power of two points up to 4,096.
    static sptr make(const digital::constellation_sptr& constellation);

    //! The noise's scale as a power. For Gaussian noise it is the noise power.
    virtual double noise_scale() const = 0;
    //! How light the tails are: about 1 for strong impulses, and over 10 for Gaussian
    //! noise.
    virtual double freedom() const = 0;

    //! Forgets the noise.
    virtual void reset() = 0;
};

} // namespace gr::robust
