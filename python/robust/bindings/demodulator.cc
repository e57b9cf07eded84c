// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/demodulator.h"
#include "bindings.h"

#include <gnuradio/robust/demodulator.h>

namespace gr::robust::bindings {
namespace {

template <typename T>
array<T> to_array(const std::vector<T>& values)
{
    return array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

/// The engine on a stream of arrays, for demodulation.py.
class demodulator_stream
{
public:
    demodulator_stream(const dsp::demodulator_design& design, bool soft)
        : d_engine(design),
          d_soft(soft)
    {
        dsp::require(!soft || d_engine.bits() > 0,
                     "constellation size",
                     "a power of two for soft bits",
                     design.points.size());
    }

    /// Returns the fields of a Demodulation, for the symbols that these samples complete.
    py::tuple process(const array<dsp::complex>& samples, bool is_last)
    {
        result made;
        {
            const py::gil_scoped_release release;
            for (dsp::index consumed = 0; consumed < samples.size(); drain(made)) {
                consumed +=
                    d_engine.push(samples.data() + consumed, samples.size() - consumed);
            }
            if (is_last) {
                d_engine.finish();
                drain(made);
            }
        }
        return py::make_tuple(to_array(made.symbols),
                              to_array(made.soft_bits),
                              to_array(made.locked).attr("view")("bool"),
                              to_array(made.training_starts),
                              to_array(made.slips),
                              to_dict(d_engine.status()));
    }

private:
    struct result {
        std::vector<dsp::complex> symbols;
        std::vector<float> soft_bits;
        std::vector<std::uint8_t> locked;
        std::vector<dsp::position> training_starts;
        std::vector<dsp::position> slips;
    };

    void drain(result& made)
    {
        for (dsp::index count = d_engine.next(); count > 0; count = d_engine.next()) {
            for (dsp::index t = 0; t < count; ++t) {
                const dsp::symbol_notes& notes = d_engine.notes(t);
                const auto place = static_cast<dsp::position>(made.locked.size());
                if (notes.starts_training) {
                    made.training_starts.push_back(place);
                }
                if (notes.follows_slip) {
                    made.slips.push_back(place);
                }
                made.locked.push_back(notes.locked ? 1 : 0);
            }
            made.symbols.insert(
                made.symbols.end(), d_engine.symbols(), d_engine.symbols() + count);
            if (d_soft) {
                const float* soft = d_engine.soft_bits();
                made.soft_bits.insert(
                    made.soft_bits.end(), soft, soft + count * d_engine.bits());
            }
        }
    }

    dsp::demodulator d_engine;
    bool d_soft;
};

demodulator::input_type input_type_named(const std::string& name)
{
    dsp::require(
        name == "complex" || name == "float", "input_type", "complex or float", name);
    return name == "float" ? demodulator::input_type::real : demodulator::input_type::iq;
}

void bind_block(py::module_& module)
{
    const demodulator_options defaults;
    py::class_<demodulator, gr::block, gr::basic_block, demodulator::sptr>(
        module,
        "demodulator",
        "From raw IQ samples or receiver audio to equalized symbols, and soft bits on "
        "output 1.\n\nThe arguments are those of demodulate(). input_type is complex or "
        "float.")
        .def(py::init([](double sps,
                         const digital::constellation_sptr& constellation,
                         double carrier,
                         const py::object& training_sequence,
                         const std::string& input_type,
                         const std::string& modulation,
                         double rolloff,
                         double max_offset,
                         double max_clock_error,
                         const std::string& receiver,
                         int num_taps,
                         int num_feedback_taps,
                         int status_interval) {
                 auto block =
                     demodulator::make(sps,
                                       constellation,
                                       carrier,
                                       to_list("training_sequence", training_sequence),
                                       input_type_named(input_type),
                                       { modulation,
                                         rolloff,
                                         max_offset,
                                         max_clock_error,
                                         receiver,
                                         num_taps,
                                         num_feedback_taps });
                 block->set_status_interval(status_interval);
                 return block;
             }),
             "sps"_a,
             "constellation"_a,
             "carrier"_a = 0.0,
             "training_sequence"_a = py::list(),
             py::kw_only(),
             "input_type"_a = "complex",
             "modulation"_a = defaults.modulation,
             "rolloff"_a = defaults.rolloff,
             "max_offset"_a = defaults.max_offset,
             "max_clock_error"_a = defaults.max_clock_error,
             "receiver"_a = defaults.receiver,
             "num_taps"_a = defaults.num_taps,
             "num_feedback_taps"_a = defaults.num_feedback_taps,
             "status_interval"_a = 10000)
        .def("status",
             &status_of<demodulator>,
             "Lock, EVM, the true sps and carrier, and counts, as a dictionary.")
        .def(
            "latency",
            &demodulator::latency,
            "The most input samples that must follow a symbol's own before it comes out.")
        .def("status_interval",
             &demodulator::status_interval,
             "Symbols between status messages.")
        .def("set_status_interval",
             &demodulator::set_status_interval,
             "symbols"_a,
             "With 0, no status message is sent.");
}

} // namespace

void bind_demodulator(py::module_& module)
{
    bind_block(module);
    py::class_<demodulator_stream>(module, "demodulator_stream")
        .def(py::init([](double sps,
                         const std::vector<dsp::complex>& points,
                         const std::vector<int>& labels,
                         double carrier,
                         const std::vector<dsp::complex>& training_sequence,
                         bool real_input,
                         const std::string& modulation,
                         double rolloff,
                         double max_offset,
                         double max_clock_error,
                         const std::string& receiver,
                         int num_taps,
                         int num_feedback_taps,
                         bool soft) {
            return std::make_unique<demodulator_stream>(
                dsp::demodulator_design{ sps,
                                         points,
                                         labels,
                                         carrier,
                                         training_sequence,
                                         real_input,
                                         { modulation,
                                           rolloff,
                                           max_offset,
                                           max_clock_error,
                                           receiver,
                                           num_taps,
                                           num_feedback_taps } },
                soft);
        }))
        .def("process", &demodulator_stream::process);
}

} // namespace gr::robust::bindings
