// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"
#include "dsp/receiver/receiver.h"

// Receivers on arrays.

namespace gr::robust::bindings {

inline std::vector<dsp::complex> to_vector(const array<dsp::complex>& values)
{
    return { values.data(), values.data() + values.size() };
}

/// The symbol clock may run fast, and moving its grid onto a training start can add one
/// symbol.
inline py::ssize_t most_symbols(const array<dsp::complex>& samples,
                                int sps,
                                const std::vector<dsp::position>& starts)
{
    const py::ssize_t symbols = samples.size() / sps;
    static_assert(dsp::timing::max_rate < 1.0f / 200);
    return symbols + (sps > 1 ? symbols / 50 : 0) + 2 +
           static_cast<py::ssize_t>(starts.size());
}

/// Returns the symbols, and the index among them of each training start and each possible
/// slip. After each block it calls on_block(symbols before it, symbols in it), without
/// the GIL.
template <typename OnBlock>
std::array<py::array, 3> receive(dsp::receiver& engine,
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
    std::vector<dsp::position> slips;
    {
        const py::gil_scoped_release release;
        dsp::sample_source& input = engine.input();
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
                if (span.follows_slip) {
                    slips.push_back(produced);
                }
                std::copy_n(engine.symbols(), span.count, out + produced);
                on_block(produced, span.count);
                produced += span.count;
            }
        }
    }
    const auto to_array = [](const std::vector<dsp::position>& indices) {
        return array<dsp::position>(static_cast<py::ssize_t>(indices.size()),
                                    indices.data());
    };
    return { symbols[py::slice(0, produced, 1)], to_array(starts), to_array(slips) };
}

} // namespace gr::robust::bindings
