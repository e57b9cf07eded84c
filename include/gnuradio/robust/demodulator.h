// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/api.h>
#include <gnuradio/robust/demodulator_options.h>
#include <gnuradio/robust/demodulator_status.h>

namespace gr::robust {

/*!
 * \brief From raw IQ samples or receiver audio to equalized symbols.
 *
 * It removes DC, IQ imbalance and impulses, filters, and finds the clock, the carrier and
 * the channel from both sides of each symbol, so a burst loses no opening.
 *
 * Output 0 holds the symbols, at the constellation's scale. Output 1 (optional) is a
 * stream of soft bits, as soft_demapper gives them. Input tags move to their symbols. It
 * adds "lock" where lock comes or goes, "slip" as the equalizers do, and "corr_est",
 * "freq_est" (radians a symbol) and "snr_est" on the first symbol of each training
 * sequence. The message port "status" sends a dictionary of demodulator_status.
 */
class ROBUST_API demodulator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<demodulator>;

    //! The items of the input.
    enum class input_type { iq, real };

    /*!
     * \param sps Nominal samples a symbol, from 1.2 to 1000 and right to 0.5%. With 1,
     *        the samples are symbols already.
     * \param constellation One-dimensional. Soft bits need a power of two of points.
     * \param carrier Nominal, in cycles a sample. Real samples with carrier 0 are
     *        baseband levels, such as an FM receiver's output.
     * \param training_sequence Empty, or at least 24 symbols at the constellation's
     *        scale. From 48 it trains the receiver. A shorter one is a sync word, which
     *        only resolves the rotation.
     * \param input Complex items, or float ones.
     * \param options See demodulator_options.
     */
    static sptr make(double sps,
                     const digital::constellation_sptr& constellation,
                     double carrier = 0,
                     const std::vector<gr_complex>& training_sequence = {},
                     input_type input = input_type::iq,
                     const demodulator_options& options = {});

    virtual demodulator_status status() const = 0;

    //! The most input samples that must follow a symbol's own before the symbol comes
    //! out.
    virtual int latency() const = 0;

    //! Symbols between status messages, 10,000 by default; 0 sends none.
    virtual int status_interval() const = 0;
    virtual void set_status_interval(int symbols) = 0;
};

} // namespace gr::robust
