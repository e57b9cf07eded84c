// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/modulus_fit.h"
#include "dsp/receiver/symbol_estimator.h"
#include "dsp/sync/mth_power_estimator.h"

namespace gr::robust::dsp {

/// Fits an equalizer to symbols that are not known. It finds the carrier, opens the eye
/// by their modulus unless it is open, and then fits its own decisions.
class blind_fit
{
public:
    /// Symbols that open the eye of this constellation: the error falls as taps /
    /// symbols.
    static index window(const filter_shape& shape, const slicer& points);

    blind_fit(const filter_shape& shape, const slicer& points, criterion cost);

    /// Of the rotations that look alike, it takes the one nearest to that of `running`.
    /// If the delay `may_move`, each symbol comes out where its strongest path lies.
    blind_score fit(const blind_request& wanted, const filter& running, bool may_move);

    /// At the first symbol of the request's run.
    const filter& taps() const { return d_state.taps; }
    acquisition result() const
    {
        return at_request({ d_state.correction, d_run.timing, d_error });
    }
    index symbols() const { return d_run.count; }
    /// What the taps were fitted with, unless the symbols could not show them.
    const least_squares* solver() const { return d_has_taps ? &d_solver : nullptr; }

    /// The first `count` fitted symbols, with their decisions as known symbols and the
    /// running correction.
    block_request decided(index count);
    /// Takes what holds at the first fitted symbol back to the request's first.
    acquisition at_request(const acquisition& found) const;

private:
    bool find_burst(const symbol_run& window);
    timing first_timing() const;
    float error_of(const symbol_run& run, const filter& taps, const correction& with);
    bool is_random() const;
    void open_eye(bool may_move);
    void align();
    void find_carrier();
    void refine();
    void turn_towards(const_planar reference, const symbol_run& run, index lead);
    void anchor_rotation();
    void keep_rotation(const filter& running);

    const slicer& d_points;
    criterion d_cost;
    equalizer_block d_block;
    modulus_fit d_modulus;
    mth_power_estimator d_line;
    pll d_loop;

    blind_request d_request;
    index d_skipped = 0; // known symbols, and those before the burst
    symbol_run d_run;    // the burst
    equalizer_state d_state;
    equalizer_state d_transparent;
    float d_error = 1;
    bool d_has_taps = false;

    least_squares d_solver;
    float_buffer d_ridge;
    float_buffer d_powers;
    planar_buffer d_reference;
    planar_buffer d_step;
};

} // namespace gr::robust::dsp
