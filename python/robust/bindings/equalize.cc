// SPDX-License-Identifier: GPL-3.0-or-later
// The equalizer engine on an array, for equalize() in equalization.py.
#include "bindings.h"
#include "dsp/checks.h"
#include "dsp/equalizer/equalizer.h"

#include <map>

namespace gr::robust::bindings {
namespace {

dsp::algorithm algorithm_named(const std::string& name)
{
    static const std::map<std::string, dsp::algorithm> algorithms{ { "mccc", dsp::mccc },
                                                                   { "crls", dsp::crls },
                                                                   { "clms", dsp::clms },
                                                                   { "lad", dsp::lad } };
    dsp::require(
        algorithms.count(name) > 0, "algorithm", "mccc, crls, clms or lad", name);
    return algorithms.at(name);
}

std::vector<dsp::complex> to_vector(const array<dsp::complex>& values)
{
    return { values.data(), values.data() + values.size() };
}

/// Returns the number of symbols, and turns `starts` from sample into symbol indices.
dsp::index run(dsp::equalizer& engine,
               const dsp::complex* samples,
               dsp::index size,
               std::vector<dsp::position>& starts,
               dsp::complex* symbols)
{
    auto unmarked = starts.begin();
    auto unplaced = starts.begin();
    dsp::index produced = 0;
    for (dsp::index consumed = 0; !engine.input().finished();) {
        consumed += engine.input().push(samples + consumed, size - consumed);
        for (; unmarked != starts.end() && *unmarked < consumed; ++unmarked) {
            engine.input().mark(*unmarked);
        }
        if (consumed == size) {
            engine.input().finish();
        }
        for (auto span = engine.next(); span.count > 0; span = engine.next()) {
            for (; unplaced != unmarked && *unplaced < span.end; ++unplaced) {
                *unplaced = produced + span.symbol_of(*unplaced);
            }
            std::copy_n(engine.symbols(), span.count, symbols + produced);
            produced += span.count;
        }
    }
    return produced;
}

py::tuple equalize(const array<dsp::complex>& samples,
                   std::vector<dsp::position> starts,
                   const std::string& algorithm,
                   int num_taps,
                   int num_feedback_taps,
                   int sps,
                   const array<dsp::complex>& points,
                   const array<dsp::complex>& training_sequence,
                   bool adapt_after_training,
                   bool track_carrier,
                   bool clip_impulses,
                   int decision_delay,
                   double kernel_width,
                   double step_size,
                   double forgetting_factor,
                   const std::optional<array<dsp::complex>>& initial_taps)
{
    dsp::equalizer engine({ algorithm_named(algorithm),
                            num_taps,
                            num_feedback_taps,
                            sps,
                            to_vector(points),
                            to_vector(training_sequence) },
                          { adapt_after_training,
                            track_carrier,
                            clip_impulses,
                            decision_delay,
                            kernel_width,
                            step_size,
                            forgetting_factor });
    if (initial_taps) {
        engine.set_taps(to_vector(*initial_taps));
    }
    // Moving the symbol grid onto a start can add one symbol.
    const auto size = samples.size();
    array<dsp::complex> symbols(size / sps + 1 + static_cast<py::ssize_t>(starts.size()));
    dsp::complex* out = symbols.mutable_data();
    dsp::index count = 0;
    {
        const py::gil_scoped_release release;
        count = run(engine, samples.data(), size, starts, out);
    }
    array<dsp::complex> taps(engine.num_taps());
    engine.get_taps(taps.mutable_data());
    return py::make_tuple(
        symbols[py::slice(0, count, 1)],
        array<dsp::position>(static_cast<py::ssize_t>(starts.size()), starts.data()),
        taps,
        engine.decision_delay(),
        to_dict(engine.status()));
}

} // namespace

void bind_equalize(py::module_& module) { module.def("equalize", &equalize); }

} // namespace gr::robust::bindings
