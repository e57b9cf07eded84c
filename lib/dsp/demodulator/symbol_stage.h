// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/stage.h"

#include <gnuradio/robust/receiver_status.h>

namespace gr::robust::dsp {

/// What is known of one symbol.
struct symbol_notes {
    double time = 0; ///< in nominal symbols
    bool locked = false;
    bool follows_slip = false;
    /// If it is the first of a training sequence, the rest describes that sequence.
    bool starts_training = false;
    float score = 0;
    float frequency = 0; ///< in cycles a symbol
    float snr_db = 0;
};

/// A stage whose samples are symbols, at the constellation's scale.
class symbol_stage : public stage
{
public:
    static constexpr index kept_symbols = 1024;

    /// Of a symbol that has been made.
    const symbol_notes& notes(position symbol) const { return d_notes[symbol]; }

    /// The carrier offset and the clock error are counted from the nominal ones.
    virtual receiver_status status() const = 0;
    /// In symbols.
    virtual index latency() const = 0;

protected:
    symbol_stage() : stage(kept_symbols) {}

    history<symbol_notes, kept_symbols> d_notes;
};

} // namespace gr::robust::dsp
