// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/api.h>

#include <cstdint>

namespace gr::robust {

//! How a packet link is doing. The estimates are those of the last good packet.
struct link_status {
    std::uint64_t packets = 0;        //!< With a good CRC.
    std::uint64_t missed = 0;         //!< Gaps in their sequence numbers.
    std::uint64_t header_errors = 0;  //!< Tags with no good header, false ones included.
    std::uint64_t payload_errors = 0; //!< Good headers with a bad payload.
    float packet_error_rate = 0;      //!< Over about the last 100 packets sent.
    float evm_db = 0;
    float snr_db = 0;
    float carrier_offset = 0; //!< In cycles a symbol.

    //! Calls visit(name, value) for each field.
    template <typename Visitor>
    void for_each(Visitor visit) const
    {
        visit("packets", packets);
        visit("missed", missed);
        visit("header_errors", header_errors);
        visit("payload_errors", payload_errors);
        visit("packet_error_rate", packet_error_rate);
        visit("evm_db", evm_db);
        visit("snr_db", snr_db);
        visit("carrier_offset", carrier_offset);
    }
};

/*!
 * \brief The last stage of burst_receiver.
 *
 * Input 0 is symbols, with the tag corr_est on the first of each frame, and input 1 their
 * soft bits. Good payloads go out on "out", and a link_status after each frame on
 * "status".
 */
class ROBUST_API burst_deframer : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<burst_deframer>;

    //! \param sps Samples a symbol where the tag freq_est was set.
    static sptr make(const digital::constellation_sptr& constellation, int sps);

    //! The symbols that each frame begins with, at the constellation's scale.
    virtual std::vector<gr_complex> preamble() const = 0;

    virtual link_status status() const = 0;
};

} // namespace gr::robust
