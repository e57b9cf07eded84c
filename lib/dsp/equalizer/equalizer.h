// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/equalizer_estimator.h"
#include "dsp/receiver/receiver.h"

namespace gr::robust::dsp {

/// The engine of all four equalizers: a receiver around an equalizer_estimator, with the
/// options and taps as users see them.
class ROBUST_API equalizer final : public receiver
{
public:
    equalizer(const equalizer_design& design, const equalizer_options& options);

    /// The last block's decisions or training symbols, less its symbols.
    const complex* errors();

    index num_taps() const { return d_estimator.taps().shape.size(); }
    index decision_delay() const { return d_estimator.taps().delay; }

    /// Newest sample first, then newest decision first, with the gain, the carrier and
    /// the constellation's scale folded in.
    void get_taps(complex* taps) const;
    void set_taps(const std::vector<complex>& taps);

    const equalizer_options& options() const { return d_estimator.options(); }
    void set_options(const equalizer_options& options);

private:
    algorithm d_algorithm;
    equalizer_estimator& d_estimator;
    std::array<complex, block_length::longest> d_errors{};
};

} // namespace gr::robust::dsp
