// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/receiver_engine.h"

#include "dsp/checks.h"

namespace gr::robust::dsp {

receiver_engine::receiver_engine(const std::vector<complex>& points,
                                 const std::vector<complex>& training_sequence,
                                 index fewest_training)
    : d_slicer(points),
      d_training_length(static_cast<index>(in_range("training_sequence length",
                                                    training_sequence.size(),
                                                    fewest_training,
                                                    1000000))),
      d_training(d_training_length)
{
    for (index t = 0; t < d_training_length; ++t) {
        const complex symbol = training_sequence[t];
        require(std::abs(symbol) <= 100 * d_slicer.scale(),
                "training_sequence",
                "finite and at the constellation's scale",
                symbol);
        d_training.set(t, symbol / d_slicer.scale());
    }
}

index receiver_engine::next_count(index length)
{
    symbol_stream& stream = input();
    const index present = stream.available(stream.now(), length);
    // A shorter block than this has poor statistics, so the one before it leaves as many.
    constexpr index fewest = 16;
    index room = stream.before_mark(length + fewest);
    if (d_training_left > 0) {
        room = std::min(room, d_training_left);
    }
    return std::min(present, room <= length ? room : room - fewest);
}

std::optional<const_planar> receiver_engine::known_symbols() const
{
    if (d_training_left == 0) {
        return std::nullopt;
    }
    return d_training + (d_training_length - d_training_left);
}

bool receiver_engine::take_mark(bool genuine, bool anyway)
{
    ++(genuine ? d_counts.trainings : d_counts.false_tags);
    d_last_mark_was_false = !genuine;
    const bool accepted = genuine || anyway;
    d_training_left = accepted ? d_training_length : d_training_left;
    input().take_mark(accepted);
    return accepted;
}

symbol_span receiver_engine::advance(index count)
{
    d_training_left = std::max<index>(d_training_left - count, 0);
    return input().advance(count);
}

} // namespace gr::robust::dsp
