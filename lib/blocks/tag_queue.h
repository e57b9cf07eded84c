// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/tags.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace gr::robust {

/// The number in the tag with this offset and key, if there is one.
inline std::optional<double>
value_at(const std::vector<gr::tag_t>& tags, std::uint64_t offset, const char* key)
{
    for (const gr::tag_t& tag : tags) {
        if (tag.offset == offset && pmt::is_real(tag.value) &&
            pmt::eq(tag.key, pmt::mp(key))) {
            const double value = pmt::to_double(tag.value);
            return std::isfinite(value) ? std::optional(value) : std::nullopt;
        }
    }
    return std::nullopt;
}

/// Tags whose samples are still inside a block. Offsets count the samples that the
/// block's algorithm has taken, because the scheduler's own counts restart with the
/// flowgraph.
class tag_queue
{
public:
    /// Sorts `tags`, adds `shift` to their offsets, and keeps a copy.
    void push(std::vector<gr::tag_t>& tags, std::uint64_t shift)
    {
        std::stable_sort(tags.begin(), tags.end(), [](const auto& a, const auto& b) {
            return a.offset < b.offset;
        });
        for (gr::tag_t& tag : tags) {
            tag.offset += shift;
            d_tags.push_back(tag);
        }
    }

    /// Hands each tag before `end` to place(tag), and forgets it.
    template <typename Place>
    void pop_before(std::uint64_t end, Place place)
    {
        for (; !d_tags.empty() && d_tags.front().offset < end; d_tags.pop_front()) {
            place(d_tags.front());
        }
    }

    bool empty() const { return d_tags.empty(); }
    void clear() { d_tags.clear(); }

private:
    std::deque<gr::tag_t> d_tags;
};

} // namespace gr::robust
