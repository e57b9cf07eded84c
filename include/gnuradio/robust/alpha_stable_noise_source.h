// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/api.h>
#include <gnuradio/sync_block.h>

#include <cstdint>
#include <optional>

namespace gr::robust {

/*!
 * \brief What the complex and the real alpha-stable source have in common.
 *
 * Magnitudes saturate near 1e36, so the output is always finite. A seed gives the same
 * stream for any buffer size; with none, every source differs. Setters are safe while
 * the flowgraph runs.
 */
class ROBUST_API alpha_stable_noise_source : virtual public gr::sync_block
{
public:
    //! The tail index, above 0 and at most 2. Lower is more impulsive; 2 is Gaussian.
    virtual double alpha() const = 0;
    virtual void set_alpha(double alpha) = 0;

    //! An amplitude, from 0 to 1e30. The dispersion is scale^alpha.
    virtual double scale() const = 0;
    virtual void set_scale(double scale) = 0;
};

//! Isotropic complex noise: E exp(j Re(w* n)) = exp(-(scale |w|)^alpha).
class ROBUST_API alpha_stable_noise_source_c : public alpha_stable_noise_source
{
public:
    using sptr = std::shared_ptr<alpha_stable_noise_source_c>;

    static sptr make(double alpha,
                     double scale = 1.0,
                     std::optional<std::uint64_t> seed = std::nullopt,
                     int burst_length = 1);

    //! Samples that share one random amplitude, from 1 (white noise) to 1,000,000.
    virtual int burst_length() const = 0;
    virtual void set_burst_length(int burst_length) = 0;
};

//! Real noise, distributed as SciPy's levy_stable in the S1 parameterization.
class ROBUST_API alpha_stable_noise_source_f : public alpha_stable_noise_source
{
public:
    using sptr = std::shared_ptr<alpha_stable_noise_source_f>;

    static sptr make(double alpha,
                     double scale = 1.0,
                     double beta = 0.0,
                     std::optional<std::uint64_t> seed = std::nullopt);

    //! The skew, from -1 to 1.
    virtual double beta() const = 0;
    virtual void set_beta(double beta) = 0;
};

} // namespace gr::robust
