// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/numbers.h"
#include "dsp/soft/bit_labels.h"

#include <gnuradio/digital/crc.h>
#include <gnuradio/fec/generic_decoder.h>
#include <gnuradio/fec/generic_encoder.h>
#include <gnuradio/robust/api.h>

#include <cstdint>
#include <optional>

namespace gr::robust::dsp {

using bytes = std::vector<std::uint8_t>;

struct frame_header {
    index length; ///< of the payload, in bytes
    unsigned sequence;
};

/// The frame format of docs/packet-link.md: preamble, header, payload and guard.
class ROBUST_API frame_codec
{
public:
    static constexpr index max_payload = 1500;
    static constexpr unsigned sequence_period = 1U << 13U;
    static constexpr index preamble_symbols = 128;

    frame_codec(const std::vector<complex>& points, const std::vector<int>& labels);

    index bits_per_symbol() const { return d_labels.bits(); }
    const std::vector<complex>& preamble() const { return d_preamble; }

    /// Symbols from the frame's start to the end of its header, and of its payload.
    index header_end() const;
    index payload_end(index length) const;

    std::vector<complex> encode(const bytes& payload, unsigned sequence);

    /// `soft` begins with the preamble's bits. Each gives nothing if its CRC fails.
    std::optional<frame_header> decode_header(const float* soft);
    std::optional<bytes> decode_payload(const float* soft, index length);

private:
    index symbols_in(index data_bytes, index copies) const;
    void append_section(const bytes& data, index copies, std::vector<complex>& symbols);
    bytes decode_section(const float* soft, index data_bytes, index copies);

    bit_labels d_labels;
    std::vector<complex> d_point_of; // by label
    bytes d_whitening;
    std::vector<complex> d_preamble;
    digital::crc d_header_crc{ 16, 0x1021, 0xffff, 0, false, false };
    digital::crc d_payload_crc{ 32, 0x04c11db7, 0xffffffff, 0xffffffff, true, true };
    fec::generic_encoder::sptr d_encoder;
};

} // namespace gr::robust::dsp
