// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/robust/api.h>
#include <gnuradio/robust/receiver_status.h>

namespace gr::robust {

/*!
 * \brief What the equalizers and the sequence detector have in common.
 *
 * Each takes `sps` samples a symbol and gives one item a symbol, at the constellation's
 * own scale. A training tag marks the sample at which the first training symbol arrives
 * on its strongest path, and comes out on that symbol. The message port "status" sends a
 * dictionary of receiver_status. Every method is safe while the flowgraph runs, and
 * throws std::invalid_argument for a value out of range.
 */
class ROBUST_API receiver : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<receiver>;

    //! Forgets the channel and waits for training again. No symbol is lost.
    virtual void reset() = 0;

    virtual receiver_status status() const = 0;

    //! The most input samples that must follow a symbol's own before the symbol comes
    //! out.
    virtual int latency() const = 0;

    //! True by default. If false, the taps are frozen between training sequences.
    virtual bool adapt_after_training() const = 0;
    virtual void set_adapt_after_training(bool adapt) = 0;

    //! True by default: find and follow the carrier's phase and frequency.
    virtual bool track_carrier() const = 0;
    virtual void set_track_carrier(bool track) = 0;

    //! The PLL's, in radians a symbol as for the stock Costas loop, up to 0.2. With 0,
    //! the default, it is as narrow as the carrier allows.
    virtual double carrier_bandwidth() const = 0;
    virtual void set_carrier_bandwidth(double bandwidth) = 0;

    //! Symbols between status messages, 10,000 by default; 0 sends none.
    virtual int status_interval() const = 0;
    virtual void set_status_interval(int symbols) = 0;
};

} // namespace gr::robust
