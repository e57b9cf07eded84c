// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <mutex>

namespace gr::robust {

/// The getters and setters of a running block. The engine keeps one struct of options,
/// and checks a whole new one before it takes it.
template <typename Engine>
class locked_options
{
public:
    using options = std::decay_t<decltype(std::declval<Engine>().options())>;

    locked_options(Engine& engine, std::mutex& mutex) : d_engine(engine), d_mutex(mutex)
    {
    }

    options get() const
    {
        const std::scoped_lock lock(d_mutex);
        return d_engine.options();
    }

    template <typename T, typename Base>
    void set(T Base::*field, T value)
    {
        const std::scoped_lock lock(d_mutex);
        auto changed = d_engine.options(); // NOLINT(misc-const-correctness)
        changed.*field = value;
        d_engine.set_options(changed);
    }

private:
    Engine& d_engine;
    std::mutex& d_mutex;
};

} // namespace gr::robust
