// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/robust/api.h>

#include <cstdint>

namespace gr::robust {

/*!
 * \brief Tags each burst once, at any gain and through impulses, multipath and a carrier
 * offset.
 *
 * The input has been matched-filtered, and passes through. The sample at which the first
 * preamble symbol arrives on its strongest path gets corr_est's tags (corr_est,
 * corr_start, phase_est, time_est, amp_est), and freq_est (radians a sample) and snr_est
 * (dB).
 */
class ROBUST_API preamble_detector : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<preamble_detector>;

    /*!
     * \param preamble 48 to 512 symbols, not samples.
     * \param sps Samples a symbol, 1 to 8.
     * \param false_alarm_rate At most this many tags for each sample of white noise;
     *        1e-15 to 1e-2.
     * \param max_offset The carrier offset to search, in cycles a symbol; 0 to 0.5.
     */
    static sptr make(const std::vector<gr_complex>& preamble,
                     int sps,
                     double false_alarm_rate = 1e-7,
                     double max_offset = 0.02);

    virtual double false_alarm_rate() const = 0;
    virtual void set_false_alarm_rate(double rate) = 0;

    //! Bursts tagged so far.
    virtual std::uint64_t detections() const = 0;

    //! The most samples that must follow one before it comes out.
    virtual int latency() const = 0;
};

} // namespace gr::robust
