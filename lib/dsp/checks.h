// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <sstream>
#include <stdexcept>
#include <string_view>

namespace gr::robust::dsp {

/// Throws "<name> must be <rule>, not <value>" unless the rule holds.
template <typename T>
void require(bool holds, std::string_view name, std::string_view rule, const T& value)
{
    if (!holds) {
        std::ostringstream message;
        message << name << " must be " << rule << ", not " << value;
        throw std::invalid_argument(message.str());
    }
}

/// Returns the value if low <= value <= high. NaN is in no range.
template <typename T, typename Low, typename High>
T in_range(std::string_view name, T value, Low low, High high)
{
    if (!(value >= static_cast<T>(low) && value <= static_cast<T>(high))) {
        std::ostringstream rule;
        rule << "from " << low << " to " << high;
        require(false, name, rule.str(), value);
    }
    return value;
}

} // namespace gr::robust::dsp
