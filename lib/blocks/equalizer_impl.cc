// SPDX-License-Identifier: GPL-3.0-or-later
// The four public equalizers: their names, setters and factories.
#include "blocks/constellation_points.h"
#include "blocks/receiver_impl.h"
#include "dsp/equalizer/equalizer.h"

#include <gnuradio/robust/clms_equalizer.h>
#include <gnuradio/robust/crls_equalizer.h>
#include <gnuradio/robust/lad_equalizer.h>
#include <gnuradio/robust/mccc_equalizer.h>

namespace gr::robust {
namespace {

using dsp::equalizer_options;

template <typename Interface>
class equalizer_impl : public receiver_impl<Interface, dsp::equalizer>
{
public:
    equalizer_impl(const dsp::equalizer_design& design, const std::string& tag)
        : receiver_impl<Interface, dsp::equalizer>(design, tag),
          d_taps(this->d_engine.num_taps())
    {
        this->add_output({ sizeof(gr_complex) * d_taps.size(), 1, true, [this] {
                              this->d_engine.get_taps(d_taps.data());
                              return d_taps.data();
                          } });
        this->add_output(
            { sizeof(gr_complex), 1, false, [this] { return this->d_engine.errors(); } });
    }

    std::vector<gr_complex> taps() const override
    {
        std::vector<gr_complex> values(d_taps.size());
        const std::scoped_lock lock(this->d_mutex);
        this->d_engine.get_taps(values.data());
        return values;
    }
    void set_taps(const std::vector<gr_complex>& values) override
    {
        const std::scoped_lock lock(this->d_mutex);
        this->d_engine.set_taps(values);
    }
    int decision_delay() const override
    {
        const std::scoped_lock lock(this->d_mutex);
        return static_cast<int>(this->d_engine.decision_delay());
    }
    void set_decision_delay(int delay) override
    {
        this->d_options.set(&equalizer_options::decision_delay, delay);
    }
    bool clip_impulses() const override { return this->d_options.get().clip_impulses; }
    void set_clip_impulses(bool on) override
    {
        this->d_options.set(&equalizer_options::clip_impulses, on);
    }

private:
    std::vector<gr_complex> d_taps; // for output 1
};

template <typename Interface>
class recursive_impl : public equalizer_impl<Interface>
{
public:
    using equalizer_impl<Interface>::equalizer_impl;

    double forgetting_factor() const override
    {
        return this->d_options.get().forgetting_factor;
    }
    void set_forgetting_factor(double factor) override
    {
        this->d_options.set(&equalizer_options::forgetting_factor, factor);
    }
};

template <typename Interface>
class gradient_impl : public equalizer_impl<Interface>
{
public:
    using equalizer_impl<Interface>::equalizer_impl;

    double step_size() const override { return this->d_options.get().step_size; }
    void set_step_size(double step) override
    {
        this->d_options.set(&equalizer_options::step_size, step);
    }
};

class mccc_impl : public recursive_impl<mccc_equalizer>
{
public:
    using recursive_impl::recursive_impl;

    double kernel_width() const override { return d_options.get().kernel_width; }
    void set_kernel_width(double width) override
    {
        d_options.set(&equalizer_options::kernel_width, width);
    }
};

/// The most derived class, which alone can construct the virtual base gr::block.
template <typename Impl>
class named final : public Impl
{
public:
    named(const std::string& block_name,
          const dsp::equalizer_design& design,
          const std::string& tag)
        : gr::block(block_name, complex_streams(1), complex_streams(1)),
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
