// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/tags.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

namespace gr::robust {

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

    void clear() { d_tags.clear(); }

private:
    std::deque<gr::tag_t> d_tags;
};

} // namespace gr::robust
