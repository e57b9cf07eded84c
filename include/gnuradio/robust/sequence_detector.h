// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/receiver.h>

namespace gr::robust {

/*!
 * \brief Finds the likeliest symbols under heavy-tailed noise, in place of an equalizer.
 *
 * Output 0 holds the decided points, and zero where there is no signal or no training has
 * come yet. Output 1 (optional) is a stream of soft bits, as soft_demapper gives them.
 */
class ROBUST_API sequence_detector : public receiver
{
public:
    using sptr = std::shared_ptr<sequence_detector>;

    /*!
     * \param sps Input samples a symbol; 1 or 2.
     * \param constellation One-dimensional, with 2 to 128 points. Soft bits need a power
     *        of two.
     * \param training_sequence At the constellation's scale; 32 symbols at least, 64 to
     *        be safe.
     * \param training_start_tag The key of the training tag.
     */
    static sptr make(int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence,
                     const std::string& training_start_tag = "corr_est");

    //! The most sequences that the search keeps, 1 to 256; 64 by default.
    virtual int effort() const = 0;
    virtual void set_effort(int effort) = 0;

    //! The estimate, one sample apart, from the constellation's scale to the input's.
    virtual std::vector<gr_complex> impulse_response() const = 0;
};

} // namespace gr::robust
