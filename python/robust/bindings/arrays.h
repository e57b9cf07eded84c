// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"
#include "dsp/receiver/receiver_engine.h"

// Receivers on arrays.

namespace gr::robust::bindings {

inline std::vector<dsp::complex> to_vector(const array<dsp::complex>& values)
{
    return { values.data(), values.data() + values.size() };
}

/// Moving the symbol grid onto a training start can add one symbol.
inline py::ssize_t most_symbols(const array<dsp::complex>& samples,
                                int sps,
                                const std::vector<dsp::position>& starts)
{
    return samples.size() / sps + 1 + static_cast<py::ssize_t>(starts.size());
}

/// Returns the symbols, and the index among them of each training start. After each block
/// it calls on_block(symbols before it, symbols in it), without the GIL.
template <typename OnBlock>
std::pair<py::array, py::array> receive(dsp::receiver_engine& engine,
                                        const array<dsp::complex>& samples,
                                        int sps,
                                        std::vector<dsp::position> starts,
                                        OnBlock on_block)
{
    array<dsp::complex> symbols(most_symbols(samples, sps, starts));
    dsp::complex* out = symbols.mutable_data();
    const dsp::complex* in = samples.data();
    const dsp::index size = samples.size();
    dsp::index produced = 0;
    {
        const py::gil_scoped_release release;
        dsp::symbol_stream& input = engine.input();
        auto unmarked = starts.begin();
        auto unplaced = starts.begin();
        for (dsp::index consumed = 0; !input.finished();) {
            consumed += input.push(in + consumed, size - consumed);
            for (; unmarked != starts.end() && *unmarked < consumed; ++unmarked) {
                input.mark(*unmarked);
            }
            if (consumed == size) {
                input.finish();
            }
            for (auto span = engine.next(); span.count > 0; span = engine.next()) {
                for (; unplaced != unmarked && *unplaced < span.end; ++unplaced) {
                    *unplaced = produced + span.symbol_of(*unplaced);
                }
                std::copy_n(engine.symbols(), span.count, out + produced);
                on_block(produced, span.count);
                produced += span.count;
            }
        }
    }
    return { symbols[py::slice(0, produced, 1)],
             array<dsp::position>(static_cast<py::ssize_t>(starts.size()),
                                  starts.data()) };
}

} // namespace gr::robust::bindings
