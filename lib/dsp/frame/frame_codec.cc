// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frame/frame_codec.h"

#include "dsp/receiver/slicer.h"

#include <gnuradio/digital/lfsr.h>
#include <gnuradio/fec/cc_decoder.h>
#include <gnuradio/fec/cc_encoder.h>

#include <algorithm>
#include <numeric>

namespace gr::robust::dsp {
namespace {

constexpr index header_bytes = 5;
constexpr index header_copies = 2;
constexpr index crc_bytes = 4;
constexpr index guard_symbols = 8;
constexpr int constraint_length = 7;
const std::vector<int> polynomials{ 109, 79 };

constexpr index coded_bits(index data_bytes)
{
    return 2 * (8 * data_bytes + constraint_length - 1);
}

/// The sequence of x^15 + x^14 + 1, from a state that looks random from the start.
bytes whitening_sequence()
{
    bytes bits((1U << 15U) - 1);
    digital::lfsr shift_register(0b11, 0xa9, 14);
    shift_register.pre_shift(15); // It gives out its seed first.
    std::generate(bits.begin(), bits.end(), [&] { return shift_register.next_bit(); });
    return bits;
}

/// Place i of a section holds bit i stride mod size. Near the golden ratio, bits that are
/// close in the code lie far apart on the air, and the other way round.
index interleaver_stride(index size)
{
    auto stride = static_cast<index>(0.381966 * static_cast<double>(size));
    while (std::gcd(stride, size) != 1) {
        ++stride;
    }
    return stride;
}

void append_big_endian(std::uint64_t value, index count, bytes& data)
{
    for (index i = count - 1; i >= 0; --i) {
        data.push_back(static_cast<std::uint8_t>(value >> 8 * i));
    }
}

/// Removes the CRC from the end of the data, and says whether it was right.
bool strip_crc(digital::crc& crc, index count, bytes& data)
{
    const bytes received = data;
    data.resize(data.size() - count);
    bytes expected = data;
    append_big_endian(crc.compute(data), count, expected);
    return expected == received;
}

} // namespace

frame_codec::frame_codec(const std::vector<complex>& points,
                         const std::vector<int>& labels)
    : d_labels(labels),
      d_point_of(points.size()),
      d_whitening(whitening_sequence()),
      d_encoder(fec::code::cc_encoder::make(8 * (max_payload + crc_bytes),
                                            constraint_length,
                                            2,
                                            polynomials,
                                            0,
                                            CC_TERMINATED))
{
    const float side = slicer(points).scale() / std::sqrt(2.0f);
    require(d_labels.is_binary(), "constellation size", "a power of two", points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        d_point_of[labels[i]] = points[i];
    }
    // The end of the sequence, which no section reaches.
    for (auto bit = d_whitening.end() - 2 * preamble_symbols - 1000;
         d_preamble.size() < preamble_symbols;
         bit += 2) {
        d_preamble.emplace_back(bit[0] != 0 ? side : -side, bit[1] != 0 ? side : -side);
    }
}

index frame_codec::symbols_in(index data_bytes, index copies) const
{
    return (copies * coded_bits(data_bytes) + bits_per_symbol() - 1) / bits_per_symbol();
}

index frame_codec::header_end() const
{
    return preamble_symbols + symbols_in(header_bytes, header_copies);
}

index frame_codec::payload_end(index length) const
{
    return header_end() + symbols_in(length + crc_bytes, 1);
}

void frame_codec::append_section(const bytes& data,
                                 index copies,
                                 std::vector<complex>& symbols)
{
    const auto size = static_cast<index>(data.size());
    bytes bits(8 * size);
    for (index i = 0; i < 8 * size; ++i) {
        bits[i] = data[i / 8] >> (7 - i % 8) & 1;
    }
    bytes coded(coded_bits(size));
    d_encoder->set_frame_size(bits.size());
    d_encoder->generic_work(bits.data(), coded.data());

    const index places = symbols_in(size, copies) * bits_per_symbol();
    const index stride = interleaver_stride(places);
    for (index place = 0; place < places;) {
        std::size_t label = 0;
        for (index n = 0; n < bits_per_symbol(); ++n, ++place) {
            label = label << 1U | (coded[place * stride % places % coded_bits(size)] ^
                                   d_whitening[place]);
        }
        symbols.push_back(d_point_of[label]);
    }
}

std::vector<complex> frame_codec::encode(const bytes& payload, unsigned sequence)
{
    in_range("the payload's length", payload.size(), 1, max_payload);
    bytes header;
    append_big_endian(
        payload.size() * sequence_period + sequence % sequence_period, 3, header);
    append_big_endian(d_header_crc.compute(header), 2, header);
    bytes body = payload;
    append_big_endian(d_payload_crc.compute(payload), crc_bytes, body);

    std::vector<complex> symbols = d_preamble;
    append_section(header, header_copies, symbols);
    append_section(body, 1, symbols);
    for (index i = 0; i < guard_symbols; ++i) {
        symbols.push_back(symbols[preamble_symbols + i]);
    }
    return symbols;
}

bytes frame_codec::decode_section(const float* soft, index data_bytes, index copies)
{
    const index places = symbols_in(data_bytes, copies) * bits_per_symbol();
    const index stride = interleaver_stride(places);
    std::vector<float> sums(coded_bits(data_bytes));
    for (index place = 0; place < places; ++place) {
        const float value = std::abs(soft[place]) < 1e30f ? soft[place] : 0;
        sums[place * stride % places % coded_bits(data_bytes)] +=
            d_whitening[place] != 0 ? -value : value;
    }
    // The decoder's metrics have six bits, so weak soft bits are scaled up to use them.
    // It reads two symbols a step and two steps at a time.
    const float typical =
        std::accumulate(sums.begin(),
                        sums.end(),
                        1e-9f,
                        [](float total, float x) { return total + std::abs(x); }) /
        static_cast<float>(sums.size());
    bytes levels(sums.size() + 4);
    std::transform(sums.begin(), sums.end(), levels.begin(), [&](float x) {
        return static_cast<std::uint8_t>(
            std::clamp(128 + 56 * x / typical, 0.0f, 255.0f));
    });
    // A used decoder starts from the state in which its last frame ended, so each is new.
    bytes bits(8 * data_bytes);
    fec::code::cc_decoder::make(static_cast<int>(bits.size()),
                                constraint_length,
                                2,
                                polynomials,
                                0,
                                0,
                                CC_TERMINATED)
        ->generic_work(levels.data(), bits.data());
    bytes data(data_bytes);
    for (std::size_t i = 0; i < bits.size(); ++i) {
        data[i / 8] = static_cast<std::uint8_t>(data[i / 8] << 1U | bits[i]);
    }
    return data;
}

std::optional<frame_header> frame_codec::decode_header(const float* soft)
{
    bytes data = decode_section(
        soft + preamble_symbols * bits_per_symbol(), header_bytes, header_copies);
    const unsigned fields = data[0] << 16U | data[1] << 8U | data[2];
    const frame_header header{ fields / sequence_period, fields % sequence_period };
    const bool valid = strip_crc(d_header_crc, 2, data) && header.length >= 1 &&
                       header.length <= max_payload;
    return valid ? std::optional(header) : std::nullopt;
}

std::optional<bytes> frame_codec::decode_payload(const float* soft, index length)
{
    bytes data =
        decode_section(soft + header_end() * bits_per_symbol(), length + crc_bytes, 1);
    return strip_crc(d_payload_crc, crc_bytes, data) ? std::optional(data) : std::nullopt;
}

} // namespace gr::robust::dsp
