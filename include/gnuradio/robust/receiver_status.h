// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

namespace gr::robust {

//! How a receiver is doing. The counts run from its creation.
struct receiver_status {
    bool locked = false;      //!< The symbols are usable.
    float evm_db = 0;         //!< Error power over symbol power, for about 1,000 symbols.
    float carrier_offset = 0; //!< In cycles a symbol.
    float memory = 0;         //!< Symbols that the estimate averages over; 0 if textbook.

    std::uint64_t symbols = 0;     //!< Symbols produced.
    std::uint64_t trainings = 0;   //!< Training tags accepted.
    std::uint64_t restarts = 0;    //!< Fits that replaced the estimate.
    std::uint64_t false_tags = 0;  //!< Tags with no training sequence behind them.
    std::uint64_t bad_samples = 0; //!< NaN, infinite or huge samples, read as zero.
    std::uint64_t dropouts = 0;    //!< Spells of silence, a tone or a wrong level.
    std::uint64_t divergences = 0; //!< Times that the estimate ran away and was reset.
    //! Times that the alignment or the rotation may have changed. Each has a tag "slip".
    std::uint64_t slips = 0;
    float carrier_bandwidth = 0; //!< Of the PLL, in radians a symbol.
    //! By how much a symbol is longer than sps samples; 0 until a drift shows.
    float clock_error_ppm = 0;

    //! Calls visit(name, value) for each field.
    template <typename Visitor>
    void for_each(Visitor visit) const
    {
        visit("locked", locked);
        visit("evm_db", evm_db);
        visit("carrier_offset", carrier_offset);
        visit("memory", memory);
        visit("symbols", symbols);
        visit("trainings", trainings);
        visit("restarts", restarts);
        visit("false_tags", false_tags);
        visit("bad_samples", bad_samples);
        visit("dropouts", dropouts);
        visit("divergences", divergences);
        visit("slips", slips);
        visit("carrier_bandwidth", carrier_bandwidth);
        visit("clock_error_ppm", clock_error_ppm);
    }
};

} // namespace gr::robust
