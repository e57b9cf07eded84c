// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/sample_pipe.h"
#include "dsp/front_end/preamble_search.h"

#include <gnuradio/robust/preamble_detector.h>

namespace gr::robust {
namespace {

class preamble_detector_impl final : public preamble_detector,
                                     public sample_pipe<dsp::preamble_search>
{
public:
    preamble_detector_impl(const std::vector<gr_complex>& preamble,
                           int sps,
                           double rate,
                           double max_offset)
        : gr::block("preamble_detector", complex_streams(1), complex_streams(1)),
          sample_pipe(preamble, sps, rate, max_offset),
          d_sps(sps)
    {
    }

    double false_alarm_rate() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_engine.false_alarm_rate();
    }
    void set_false_alarm_rate(double rate) override
    {
        const std::lock_guard lock(d_mutex);
        d_engine.set_false_alarm_rate(rate);
    }
    std::uint64_t detections() const override { return d_detections; }
    int latency() const override { return static_cast<int>(d_engine.latency()); }

private:
    void on_block(const dsp::symbol_span& /*span*/, std::uint64_t shift) override
    {
        for (const auto& found : d_engine.detections()) {
            const std::array<double, 7> values{ found.score,
                                                std::arg(found.gain),
                                                found.timing,
                                                1 / (std::abs(found.gain) + 1e-30),
                                                2 * dsp::pi * found.frequency / d_sps,
                                                found.snr_db,
                                                found.score };
            const pmt::pmt_t source = alias_pmt();
            for (std::size_t i = 0; i < values.size(); ++i) {
                add_item_tag(0,
                             found.where + shift,
                             d_keys[i],
                             pmt::from_double(values[i]),
                             source);
            }
            ++d_detections;
        }
    }

    std::array<pmt::pmt_t, 7> d_keys{ pmt::mp("corr_start"), pmt::mp("phase_est"),
                                      pmt::mp("time_est"),   pmt::mp("amp_est"),
                                      pmt::mp("freq_est"),   pmt::mp("snr_est"),
                                      pmt::mp("corr_est") };
    int d_sps;
    std::atomic<std::uint64_t> d_detections = 0;
};

} // namespace

preamble_detector::sptr preamble_detector::make(const std::vector<gr_complex>& preamble,
                                                int sps,
                                                double false_alarm_rate,
                                                double max_offset)
{
    return gnuradio::make_block_sptr<preamble_detector_impl>(
        preamble, sps, false_alarm_rate, max_offset);
}

} // namespace gr::robust
