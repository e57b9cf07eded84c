// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <string>

namespace gr::robust {

//! What else may be said of a signal. The defaults suit any PSK, QAM or FSK levels.
struct demodulator_options {
    //! "linear" for PSK, QAM and PAM; "pi/4" for pi/4-QPSK; "oqpsk"; "msk" for MSK and
    //! GMSK.
    std::string modulation = "linear";
    //! Of the transmitter's root-raised-cosine pulse, 0.1 to 1. With 0 the pulse is
    //! learnt.
    double rolloff = 0;
    //! How far the carrier may be from the nominal one, in cycles a symbol; up to 0.5.
    double max_offset = 0.45;
    //! How far the symbol rate may be off, as a share of it; up to 0.005. Up to 0.001 a
    //! trained receiver needs no search for it, which saves 670 symbols of latency.
    double max_clock_error = 0.005;
    //! "auto"; the equalizer "mccc", "crls", "clms" or "lad"; or "detector".
    std::string receiver = "auto";
    //! Of the equalizer, half a symbol apart; up to 256. With 0 there are 13 or 21.
    int num_taps = 0;
    //! Of the equalizer, which they make a DFE; up to 64.
    int num_feedback_taps = 0;
};

} // namespace gr::robust
