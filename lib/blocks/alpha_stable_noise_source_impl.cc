// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/locked_options.h"
#include "dsp/noise/stable_noise.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/robust/alpha_stable_noise_source.h>

namespace gr::robust {
namespace {

using dsp::stable_law;

template <typename Interface, typename Sample>
class source_impl : public Interface
{
public:
    double alpha() const override { return d_options.get().alpha; }
    void set_alpha(double alpha) override { d_options.set(&stable_law::alpha, alpha); }
    double scale() const override { return d_options.get().scale; }
    void set_scale(double scale) override { d_options.set(&stable_law::scale, scale); }

    int work(int noutput_items,
             gr_vector_const_void_star& /*input_items*/,
             gr_vector_void_star& output_items) override
    {
        const std::scoped_lock lock(d_mutex);
        d_noise.generate(static_cast<Sample*>(output_items[0]), noutput_items);
        return noutput_items;
    }

protected:
    source_impl(const stable_law& initial, std::optional<std::uint64_t> seed)
        : d_noise(initial, seed)
    {
    }

    std::mutex d_mutex;
    dsp::stable_noise<Sample> d_noise;
    locked_options<dsp::stable_noise<Sample>> d_options{ d_noise, d_mutex };
};

class complex_source final : public source_impl<alpha_stable_noise_source_c, gr_complex>
{
public:
    complex_source(const stable_law& initial, std::optional<std::uint64_t> seed)
        : gr::sync_block("alpha_stable_noise_source_c",
                         io_signature::make(0, 0, 0),
                         io_signature::make(1, 1, sizeof(gr_complex))),
          source_impl(initial, seed)
    {
    }

    int burst_length() const override { return d_options.get().burst_length; }
    void set_burst_length(int length) override
    {
        d_options.set(&stable_law::burst_length, length);
    }
};

class real_source final : public source_impl<alpha_stable_noise_source_f, float>
{
public:
    real_source(const stable_law& initial, std::optional<std::uint64_t> seed)
        : gr::sync_block("alpha_stable_noise_source_f",
                         io_signature::make(0, 0, 0),
                         io_signature::make(1, 1, sizeof(float))),
          source_impl(initial, seed)
    {
    }

    double beta() const override { return d_options.get().beta; }
    void set_beta(double beta) override { d_options.set(&stable_law::beta, beta); }
};

} // namespace

alpha_stable_noise_source_c::sptr alpha_stable_noise_source_c::make(
    double alpha, double scale, std::optional<std::uint64_t> seed, int burst_length)
{
    return gnuradio::make_block_sptr<complex_source>(
        stable_law{ alpha, scale, 0, burst_length }, seed);
}

alpha_stable_noise_source_f::sptr alpha_stable_noise_source_f::make(
    double alpha, double scale, double beta, std::optional<std::uint64_t> seed)
{
    return gnuradio::make_block_sptr<real_source>(stable_law{ alpha, scale, beta, 1 },
                                                  seed);
}

} // namespace gr::robust
