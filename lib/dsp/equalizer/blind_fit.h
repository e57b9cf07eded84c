// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"
#include "dsp/receiver/carrier_line.h"

namespace gr::robust::dsp {

/// Fits a filter to symbols that are not known: first to their modulus, which needs no
/// carrier, then to its own decisions.
class blind_fit
{
public:
    /// Symbols that open the eye of this constellation: the error falls as taps /
    /// symbols.
    static index window(const filter_shape& shape, const slicer& points);

    blind_fit(const filter_shape& shape, const slicer& points, criterion cost);

    /// Returns the opening_error() of result(). Of the phases that
    /// look alike, it takes the one nearest to that of `running`.
    float fit(const symbol_run& run,
              const filter& running,
              bool find_carrier,
              const slicer& points);

    /// The median |e|^2 at the start of the run.
    float opening_error(symbol_run run, const filter& with, const slicer& points);

    const filter& result() const { return d_filter; }
    const least_squares& solver() const { return d_solver; }

private:
    void start(const symbol_run& run, index delay, const slicer& points);
    void open_eye(const symbol_run& run, const slicer& points);
    float normalise(const symbol_run& run, const slicer& points);
    void modulus_errors(float gain, float cap);
    bool recentre();
    void find_frequency(const symbol_run& run, const slicer& points, float max_offset);
    void choose_phase(symbol_run run, const filter& running, const slicer& points);
    void refine(const symbol_run& run, const slicer& points);

    criterion d_cost;
    float d_kurtosis = 0; // of the constellation, with its sign changed
    std::size_t d_fits = 0;
    segment d_segment;
    carrier_line d_line;
    filter d_filter;
    filter d_fallback;
    least_squares d_solver;
    float_buffer d_ridge;
    planar_buffer d_errors;
    planar_buffer d_gradient;
    planar_buffer d_step;
};

} // namespace gr::robust::dsp
