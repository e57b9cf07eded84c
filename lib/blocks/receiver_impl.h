// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/receiver_ports.h"

namespace gr::robust {

/// The methods of gr::robust::receiver, for any engine.
template <typename Interface, typename Engine>
class receiver_impl : public Interface, public receiver_ports
{
public:
    template <typename Design>
    receiver_impl(const Design& design, const std::string& training_start_tag)
        : receiver_ports(design.sps, training_start_tag),
          d_engine(design, {})
    {
    }

    void reset() override
    {
        const std::lock_guard lock(d_mutex);
        d_engine.reset();
    }
    receiver_status status() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_engine.status();
    }
    int latency() const override { return static_cast<int>(d_engine.latency()); }
    bool adapt_after_training() const override { return get().adapt_after_training; }
    void set_adapt_after_training(bool on) override
    {
        set(&options::adapt_after_training, on);
    }
    bool track_carrier() const override { return get().track_carrier; }
    void set_track_carrier(bool on) override { set(&options::track_carrier, on); }
    int status_interval() const override { return d_status.interval(); }
    void set_status_interval(int symbols) override { d_status.set_interval(symbols); }

protected:
    using options = std::decay_t<decltype(std::declval<Engine>().options())>;

    dsp::receiver_engine& engine() override { return d_engine; }

    options get() const
    {
        const std::lock_guard lock(d_mutex);
        return d_engine.options();
    }

    template <typename T>
    void set(T options::*field, T value)
    {
        const std::lock_guard lock(d_mutex);
        options changed = d_engine.options();
        changed.*field = value;
        d_engine.set_options(changed);
    }

    Engine d_engine;
};

} // namespace gr::robust
