// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/digital/adaptive_algorithm.h>
#include <gnuradio/robust/api.h>

namespace gr::robust {

/*!
 * \brief Recursive least squares, for the stock linear and decision feedback equalizers.
 *
 * It holds its taps through silence and non-finite samples, and starts afresh when the
 * error leaps. One object can serve several equalizers, of up to 256 taps each.
 */
class ROBUST_API adaptive_algorithm_rls : public digital::adaptive_algorithm
{
public:
    using sptr = std::shared_ptr<adaptive_algorithm_rls>;

    //! \param forgetting_factor 0.5 to 1. The taps average over 1 / (1 - it) symbols.
    static sptr make(const digital::constellation_sptr& constellation,
                     double forgetting_factor = 0.999);

protected:
    using adaptive_algorithm::adaptive_algorithm;
};

//! \brief adaptive_algorithm_rls with the correntropy weight, which ignores impulses.
class ROBUST_API adaptive_algorithm_mccc : public digital::adaptive_algorithm
{
public:
    using sptr = std::shared_ptr<adaptive_algorithm_mccc>;

    //! \param kernel_width At the constellation's scale; 0 is twice the median |e|.
    static sptr make(const digital::constellation_sptr& constellation,
                     double forgetting_factor = 0.999,
                     double kernel_width = 0);

protected:
    using adaptive_algorithm::adaptive_algorithm;
};

} // namespace gr::robust
