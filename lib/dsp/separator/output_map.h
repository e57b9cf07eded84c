// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/unmixer.h"

namespace gr::robust::dsp {

/// Keeps each source on its output, with its phase and level, from block to block.
///
/// A source is known by its signature: how the antennas receive it. An output remembers
/// that while its source is off, and keeps listening in that direction.
class output_map
{
public:
    output_map(index antennas, index outputs);

    void forget();

    /// After a fresh start: gives each source an output, and its old phase and level.
    void match(unmixer& solution);

    /// After every block: steadies the levels and renews the matrix.
    void follow(unmixer& solution);

    /// An output a row. Column 0 is the constant's.
    const small_matrix& matrix() const { return d_matrix; }

    /// The solution's row on an output, or 0 if its source is off.
    index row_on(index output) const { return d_rows[output]; }

private:
    void listen_for(index output, const unmixer& solution);

    small_matrix d_matrix;
    small_matrix d_signatures; // an output a column; zero if it has had no source
    std::array<index, max_antennas> d_rows{};
};

} // namespace gr::robust::dsp
