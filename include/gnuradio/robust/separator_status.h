// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace gr::robust {

//! A separator's solution for its last block. The counts run from its creation.
struct separator_status {
    //! outputs = matrix (inputs - offset), one output after another.
    std::vector<std::complex<float>> matrix;
    std::vector<std::complex<float>> offset;
    int num_sources = 0;       //!< Given, or found; there may be more than outputs.
    std::vector<int> active;   //!< For each output, 1 for a source and 0 for the rest.
    std::vector<float> snr_db; //!< For each output, a blind SINR; 0 if not active.
    bool wanted_found = false; //!< True if output 0 carries the wanted signal.
    std::vector<float> skew;   //!< For each antenna, the samples by which it is late.
    std::vector<int> dead_antennas;
    std::vector<int> duplicated_antennas;
    bool separated = false; //!< False if no source is found, or the outputs are mixtures.
    std::string problem;    //!< In words; empty if there is none.

    std::uint64_t samples = 0; //!< Samples produced on each output.
    std::uint64_t samples_with_a_source = 0;
    std::uint64_t restarts = 0;    //!< Blocks in which tracking began anew.
    std::uint64_t bad_samples = 0; //!< NaN, infinite or huge samples, read as missing.

    //! Calls visit(name, value) for each field.
    template <typename Visitor>
    void for_each(Visitor visit) const
    {
        visit("matrix", matrix);
        visit("offset", offset);
        visit("num_sources", num_sources);
        visit("active", active);
        visit("snr_db", snr_db);
        visit("wanted_found", wanted_found);
        visit("skew", skew);
        visit("dead_antennas", dead_antennas);
        visit("duplicated_antennas", duplicated_antennas);
        visit("separated", separated);
        visit("problem", problem);
        visit("samples", samples);
        visit("samples_with_a_source", samples_with_a_source);
        visit("restarts", restarts);
        visit("bad_samples", bad_samples);
    }
};

} // namespace gr::robust
