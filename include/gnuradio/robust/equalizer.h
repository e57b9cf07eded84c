// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/receiver.h>

#include <string>
#include <vector>

namespace gr::robust {

/*!
 * \brief What the four equalizers have in common.
 *
 * Output 1 (optional) is a vector of the taps, and output 2 (optional) the error.
 *
 * The arguments of each make() are:
 * - num_taps: forward taps, one sample apart; 1 to 256.
 * - sps: input samples a symbol; 1 to 8.
 * - constellation: one-dimensional, with 2 to 4,096 points.
 * - training_sequence: at the constellation's scale. With none, the equalizer starts
 *   blind.
 * - training_start_tag: the key of the training tag.
 * - num_feedback_taps: taps on past decisions; 0 to 64.
 */
class ROBUST_API equalizer : public receiver
{
public:
    using sptr = std::shared_ptr<equalizer>;

    /*!
     * Forward taps, newest sample first, then feedback taps, newest decision first. With
     * n the symbol's own sample and d the decisions,
     *
     *     y[k] = sum taps[i] x[n + decision_delay() - i]
     *          + sum taps[num_taps + i] d[k - 1 - i]
     *
     * They include the input's gain and the carrier's present phase.
     */
    virtual std::vector<gr_complex> taps() const = 0;
    //! Takes effect at once, with no wait for a training tag.
    virtual void set_taps(const std::vector<gr_complex>& taps) = 0;

    //! The delay in use, in samples.
    virtual int decision_delay() const = 0;
    //! 0 to num_taps - 1, or -1 (the default) to choose it at each restart.
    virtual void set_decision_delay(int delay) = 0;

    //! True by default: clip the input, at the level that gives the least error.
    virtual bool clip_impulses() const = 0;
    virtual void set_clip_impulses(bool clip) = 0;
};

//! An equalizer whose steps are preconditioned by the input's covariance.
class ROBUST_API recursive_equalizer : public equalizer
{
public:
    //! 0 (the default) is automatic. Above 0, up to 1, selects textbook RLS with this
    //! factor.
    virtual double forgetting_factor() const = 0;
    virtual void set_forgetting_factor(double factor) = 0;
};

//! An equalizer that steps along the plain gradient.
class ROBUST_API gradient_equalizer : public equalizer
{
public:
    //! 0 (the default) is automatic. Above 0 selects the textbook update with this step.
    virtual double step_size() const = 0;
    virtual void set_step_size(double step) = 0;
};

} // namespace gr::robust
