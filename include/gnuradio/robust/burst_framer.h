// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/api.h>
#include <gnuradio/sync_block.h>

namespace gr::robust {

/*!
 * \brief The part of burst_transmitter before its pulse filter.
 *
 * Each PDU of 1 to 1,500 bytes on "in" becomes a frame of symbols at unit power, `sps`
 * samples apart with zeros between, and then `tail` zeros. The first and last are tagged
 * tx_sob and tx_eob. With `fill_gaps`, zeros follow until the next frame.
 */
class ROBUST_API burst_framer : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<burst_framer>;

    static sptr make(const digital::constellation_sptr& constellation,
                     int sps,
                     int tail,
                     bool fill_gaps);
};

} // namespace gr::robust
