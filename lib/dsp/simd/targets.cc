// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/targets.h"

#include "dsp/checks.h"

#include <hwy/targets.h>

#include <algorithm>

namespace gr::robust::dsp {
namespace {

/// Read once, because a selection hides the other targets from Highway.
const std::vector<std::int64_t>& available()
{
    static const auto targets = hwy::SupportedAndGeneratedTargets();
    return targets;
}

} // namespace

std::vector<std::string> simd_targets()
{
    std::vector<std::string> names(available().size());
    std::transform(
        available().begin(), available().end(), names.begin(), hwy::TargetName);
    return names;
}

void select_simd_target(const std::string& name)
{
    const auto names = simd_targets();
    const auto found = std::find(names.begin(), names.end(), name);
    require(found != names.end(), "name", "one of simd_targets()", name);
    hwy::SetSupportedTargetsForTest(available()[found - names.begin()]);
}

} // namespace gr::robust::dsp
