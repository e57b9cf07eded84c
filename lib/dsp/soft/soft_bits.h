// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/soft/bit_labels.h"

namespace gr::robust::dsp {

/// Symbols are taken this many at a time. It is the length of a row of costs.
constexpr index soft_batch = 32;

/// Max-log soft bits from costs, the negative log-likelihoods, which lie a point a row
/// and a symbol a column. Writes count times bits() values.
void soft_bits_from_costs(const float* costs,
                          index count,
                          const bit_labels& labels,
                          float* out);

} // namespace gr::robust::dsp
