// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/constellation_points.h"
#include "blocks/status_report.h"
#include "blocks/tag_queue.h"
#include "dsp/frame/frame_codec.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/robust/burst_deframer.h>

#include <list>
#include <mutex>
#include <utility>

namespace gr::robust {
namespace {

class burst_deframer_impl final : public burst_deframer
{
public:
    burst_deframer_impl(const digital::constellation_sptr& constellation,
                        const std::vector<gr_complex>& points,
                        int sps)
        : gr::block("burst_deframer",
                    io_signature::makev(2, 2, { sizeof(gr_complex), sizeof(float) }),
                    io_signature::make(0, 0, 0)),
          d_codec(points, labels_of(constellation)),
          d_bits(static_cast<int>(d_codec.bits_per_symbol())),
          d_sps(sps)
    {
        message_port_register_out(d_out);
    }

    std::vector<gr_complex> preamble() const override { return d_codec.preamble(); }

    link_status status() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_status;
    }

    void forecast(int /*noutput_items*/, gr_vector_int& required) override
    {
        required = { 1, d_bits };
    }

    int general_work(int /*noutput_items*/,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& /*output_items*/) override
    {
        const int count = std::min(ninput_items[0], ninput_items[1] / d_bits);
        const auto* symbols = static_cast<const gr_complex*>(input_items[0]);
        const auto* soft = static_cast<const float*>(input_items[1]);
        open_frames(count);
        for (auto each = d_frames.begin(); each != d_frames.end();) {
            each = fill(*each, symbols, soft, count) ? d_frames.erase(each)
                                                     : std::next(each);
        }
        consume(0, count);
        consume(1, count * d_bits);
        return 0;
    }

private:
    /// Frames may overlap, so that a false tag costs no packet.
    struct frame {
        int skip; ///< symbols of this call that came before it
        float frequency;
        float snr_db;
        std::optional<dsp::frame_header> header;
        std::vector<gr_complex> symbols;
        std::vector<float> soft;
    };

    void open_frames(int count)
    {
        get_tags_in_window(d_tags, 0, 0, count);
        for (const gr::tag_t& tag : d_tags) {
            if (pmt::eq(tag.key, d_start_key)) {
                const double frequency =
                    value_at(d_tags, tag.offset, "freq_est").value_or(0) * d_sps /
                    (2 * dsp::pi);
                d_frames.push_back(
                    { static_cast<int>(tag.offset - nitems_read(0)),
                      static_cast<float>(frequency),
                      static_cast<float>(
                          value_at(d_tags, tag.offset, "snr_est").value_or(0)),
                      {},
                      {},
                      {} });
            }
        }
    }

    /// Returns true when the frame is done with.
    bool fill(frame& open, const gr_complex* symbols, const float* soft, int count)
    {
        for (dsp::index at = std::exchange(open.skip, 0);;) {
            const dsp::index wanted = open.header
                                          ? d_codec.payload_end(open.header->length)
                                          : d_codec.header_end();
            const dsp::index end = std::min<dsp::index>(
                count, at + wanted - static_cast<dsp::index>(open.symbols.size()));
            open.symbols.insert(open.symbols.end(), symbols + at, symbols + end);
            open.soft.insert(open.soft.end(), soft + at * d_bits, soft + end * d_bits);
            at = end;
            if (static_cast<dsp::index>(open.symbols.size()) < wanted) {
                return false;
            }
            if (open.header || !(open.header = d_codec.decode_header(open.soft.data()))) {
                close(open);
                return true;
            }
        }
    }

    void close(const frame& full)
    {
        const auto payload =
            full.header ? d_codec.decode_payload(full.soft.data(), full.header->length)
                        : std::nullopt;
        const std::scoped_lock lock(d_mutex);
        if (payload) {
            count_packet(full, *payload);
            pmt::pmt_t meta = pmt::dict_add(pmt::make_dict(),
                                            pmt::mp("sequence"),
                                            pmt::from_long(full.header->sequence));
            meta = pmt::dict_add(meta, pmt::mp("evm_db"), to_pmt(d_status.evm_db));
            meta = pmt::dict_add(meta, pmt::mp("snr_db"), to_pmt(d_status.snr_db));
            meta = pmt::dict_add(
                meta, pmt::mp("carrier_offset"), to_pmt(d_status.carrier_offset));
            message_port_pub(
                d_out, pmt::cons(meta, pmt::init_u8vector(payload->size(), *payload)));
        } else {
            ++(full.header ? d_status.payload_errors : d_status.header_errors);
        }
        d_status_port.send([&] { return d_status; });
    }

    void count_packet(const frame& good, const dsp::bytes& payload)
    {
        // A sequence number that goes back is a transmitter that has started again.
        constexpr unsigned period = dsp::frame_codec::sequence_period;
        const unsigned gap = (good.header->sequence - d_expected) % period;
        const unsigned missed =
            d_status.packets > 0 && gap < period / 2 && good.header->sequence > 0 ? gap
                                                                                  : 0;
        d_expected = good.header->sequence + 1;
        d_status.missed += missed;
        ++d_status.packets;
        const auto sent = static_cast<float>(d_status.packets + d_status.missed);
        const float kept =
            std::pow(1 - 1 / std::min(sent, 100.0f), static_cast<float>(missed));
        d_status.packet_error_rate = (1 - kept * (1 - d_status.packet_error_rate)) *
                                     (1 - 1 / std::min(sent, 100.0f));

        const auto ideal = d_codec.encode(payload, good.header->sequence);
        float error = 1e-12f;
        float energy = 0;
        for (std::size_t k = dsp::frame_codec::preamble_symbols; k < good.symbols.size();
             ++k) {
            error += dsp::power_of(good.symbols[k] - ideal[k]);
            energy += dsp::power_of(ideal[k]);
        }
        d_status.evm_db = 10 * std::log10(error / energy);
        d_status.snr_db = good.snr_db;
        d_status.carrier_offset = good.frequency;
    }

    mutable std::mutex d_mutex;
    dsp::frame_codec d_codec;
    int d_bits;
    int d_sps;
    pmt::pmt_t d_out = pmt::mp("out");
    pmt::pmt_t d_start_key = pmt::mp("corr_est");
    status_port d_status_port{ *this, 1 };
    std::vector<gr::tag_t> d_tags;
    std::list<frame> d_frames;
    unsigned d_expected = 0;
    link_status d_status;
};

} // namespace

burst_deframer::sptr
burst_deframer::make(const digital::constellation_sptr& constellation, int sps)
{
    return gnuradio::make_block_sptr<burst_deframer_impl>(
        constellation, points_of(constellation), sps);
}

} // namespace gr::robust
