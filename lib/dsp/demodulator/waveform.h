// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/settings.h"

namespace gr::robust::dsp {

/// Checks a design, and says what its stages will see.
waveform waveform_of(const demodulator_design& design);

/// True if the training sequence is searched for in the samples and trains the receiver.
/// Otherwise it is a sync word, which is searched for in the symbols.
bool is_trained(const demodulator_design& design);

} // namespace gr::robust::dsp
