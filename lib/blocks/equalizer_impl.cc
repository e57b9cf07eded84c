// SPDX-License-Identifier: GPL-3.0-or-later
// The four public equalizers: their names, setters and factories.
#include "blocks/constellation_points.h"
#include "blocks/equalizer_ports.h"

#include <gnuradio/robust/clms_equalizer.h>
#include <gnuradio/robust/crls_equalizer.h>
#include <gnuradio/robust/lad_equalizer.h>
#include <gnuradio/robust/mccc_equalizer.h>

namespace gr::robust {
namespace {

using options = dsp::equalizer_options;

template <typename Interface>
class equalizer_impl : public Interface, public equalizer_ports
{
public:
    using equalizer_ports::equalizer_ports;

    std::vector<gr_complex> taps() const override
    {
        return with_engine([](const auto& engine) {
            std::vector<gr_complex> values(engine.num_taps());
            engine.get_taps(values.data());
            return values;
        });
    }
    void set_taps(const std::vector<gr_complex>& values) override
    {
        with_engine([&](auto& engine) { engine.set_taps(values); });
    }
    void reset() override { with_engine(std::mem_fn(&dsp::equalizer::reset)); }
    receiver_status status() const override
    {
        return with_engine(std::mem_fn(&dsp::equalizer::status));
    }
    int latency() const override
    {
        return static_cast<int>(with_engine(std::mem_fn(&dsp::equalizer::latency)));
    }

    int decision_delay() const override
    {
        return static_cast<int>(
            with_engine(std::mem_fn(&dsp::equalizer::decision_delay)));
    }
    void set_decision_delay(int delay) override { set(&options::decision_delay, delay); }
    bool adapt_after_training() const override { return get().adapt_after_training; }
    void set_adapt_after_training(bool on) override
    {
        set(&options::adapt_after_training, on);
    }
    bool track_carrier() const override { return get().track_carrier; }
    void set_track_carrier(bool on) override { set(&options::track_carrier, on); }
    bool clip_impulses() const override { return get().clip_impulses; }
    void set_clip_impulses(bool on) override { set(&options::clip_impulses, on); }
    int status_interval() const override { return d_status.interval(); }
    void set_status_interval(int symbols) override { d_status.set_interval(symbols); }

protected:
    options get() const { return with_engine(std::mem_fn(&dsp::equalizer::options)); }

    template <typename T>
    void set(T options::*field, T value)
    {
        with_engine([&](auto& engine) {
            options changed = engine.options();
            changed.*field = value;
            engine.set_options(changed);
        });
    }
};

template <typename Interface>
class recursive_impl : public equalizer_impl<Interface>
{
public:
    using equalizer_impl<Interface>::equalizer_impl;

    double forgetting_factor() const override { return this->get().forgetting_factor; }
    void set_forgetting_factor(double factor) override
    {
        this->set(&options::forgetting_factor, factor);
    }
};

template <typename Interface>
class gradient_impl : public equalizer_impl<Interface>
{
public:
    using equalizer_impl<Interface>::equalizer_impl;

    double step_size() const override { return this->get().step_size; }
    void set_step_size(double step) override { this->set(&options::step_size, step); }
};

class mccc_impl : public recursive_impl<mccc_equalizer>
{
public:
    using recursive_impl::recursive_impl;

    double kernel_width() const override { return get().kernel_width; }
    void set_kernel_width(double width) override { set(&options::kernel_width, width); }
};

/// The most derived class, which alone can construct the virtual base gr::block.
template <typename Impl>
class named final : public Impl
{
public:
    named(const std::string& block_name,
          const dsp::equalizer_design& design,
          const std::string& tag)
        : gr::block(block_name,
                    io_signature::make(1, 1, sizeof(gr_complex)),
                    io_signature::make(1, 1, sizeof(gr_complex))),
          Impl(design, tag)
    {
    }
};

} // namespace

mccc_equalizer::sptr
mccc_equalizer::make(int num_taps,
                     int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence,
                     const std::string& training_start_tag,
                     int num_feedback_taps)
{
    return gnuradio::make_block_sptr<named<mccc_impl>>(
        "mccc_equalizer",
        dsp::equalizer_design{ dsp::mccc,
                               num_taps,
                               num_feedback_taps,
                               sps,
                               points_of(constellation),
                               training_sequence },
        training_start_tag);
}

crls_equalizer::sptr
crls_equalizer::make(int num_taps,
                     int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence,
                     const std::string& training_start_tag,
                     int num_feedback_taps)
{
    return gnuradio::make_block_sptr<named<recursive_impl<crls_equalizer>>>(
        "crls_equalizer",
        dsp::equalizer_design{ dsp::crls,
                               num_taps,
                               num_feedback_taps,
                               sps,
                               points_of(constellation),
                               training_sequence },
        training_start_tag);
}

clms_equalizer::sptr
clms_equalizer::make(int num_taps,
                     int sps,
                     const digital::constellation_sptr& constellation,
                     const std::vector<gr_complex>& training_sequence,
                     const std::string& training_start_tag,
                     int num_feedback_taps)
{
    return gnuradio::make_block_sptr<named<gradient_impl<clms_equalizer>>>(
        "clms_equalizer",
        dsp::equalizer_design{ dsp::clms,
                               num_taps,
                               num_feedback_taps,
                               sps,
                               points_of(constellation),
                               training_sequence },
        training_start_tag);
}

lad_equalizer::sptr lad_equalizer::make(int num_taps,
                                        int sps,
                                        const digital::constellation_sptr& constellation,
                                        const std::vector<gr_complex>& training_sequence,
                                        const std::string& training_start_tag,
                                        int num_feedback_taps)
{
    return gnuradio::make_block_sptr<named<gradient_impl<lad_equalizer>>>(
        "lad_equalizer",
        dsp::equalizer_design{ dsp::lad,
                               num_taps,
                               num_feedback_taps,
                               sps,
                               points_of(constellation),
                               training_sequence },
        training_start_tag);
}

} // namespace gr::robust
