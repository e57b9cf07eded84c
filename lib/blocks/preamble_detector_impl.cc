// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/sample_pipe.h"
#include "dsp/front_end/preamble_search.h"

#include <gnuradio/robust/preamble_detector.h>

namespace gr::robust {
namespace {

struct tag_keys {
    pmt::pmt_t corr_start = pmt::mp("corr_start");
    pmt::pmt_t corr_est = pmt::mp("corr_est");
    pmt::pmt_t phase_est = pmt::mp("phase_est");
    pmt::pmt_t time_est = pmt::mp("time_est");
    pmt::pmt_t amp_est = pmt::mp("amp_est");
    pmt::pmt_t freq_est = pmt::mp("freq_est");
    pmt::pmt_t snr_est = pmt::mp("snr_est");
};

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
        const std::scoped_lock lock(d_mutex);
        return d_engine.false_alarm_rate();
    }
    void set_false_alarm_rate(double rate) override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine.set_false_alarm_rate(rate);
    }
    std::uint64_t detections() const override { return d_detections; }
    int latency() const override { return static_cast<int>(d_engine.latency()); }

private:
    void on_block(const dsp::symbol_span& /*span*/, std::uint64_t shift) override
    {
        for (const auto& found : d_engine.detections()) {
            const pmt::pmt_t source = alias_pmt();
            const auto tag = [&](const pmt::pmt_t& key, double value) {
                add_item_tag(
                    0, found.where + shift, key, pmt::from_double(value), source);
            };
            tag(d_keys.corr_start, found.score);
            tag(d_keys.phase_est, std::arg(found.gain));
            tag(d_keys.time_est, found.timing);
            tag(d_keys.amp_est, 1 / (std::abs(found.gain) + 1e-30));
            tag(d_keys.freq_est, 2 * dsp::pi * found.frequency / d_sps);
            tag(d_keys.snr_est, found.snr_db);
            tag(d_keys.corr_est, found.score);
            ++d_detections;
        }
    }

    tag_keys d_keys;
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
