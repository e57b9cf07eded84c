// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/receiver_status.h>

namespace gr::robust {

//! How a demodulator is doing in its present stream. Between bursts the EVM, the carrier
//! and the clock stay as they were in the last locked symbols.
struct demodulator_status : receiver_status {
    double sps = 0;     //!< The true samples a symbol; the nominal ones before any lock.
    double carrier = 0; //!< The true carrier, in cycles a sample; likewise.
    std::uint64_t locked_symbols = 0; //!< Symbols produced while it was locked.

    //! Calls visit(name, value) for each field.
    template <typename Visitor>
    void for_each(Visitor visit) const
    {
        receiver_status::for_each(visit);
        visit("sps", sps);
        visit("carrier", carrier);
        visit("locked_symbols", locked_symbols);
    }
};

} // namespace gr::robust
