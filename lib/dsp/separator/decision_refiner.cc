// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/decision_refiner.h"

#include "dsp/receiver/condition.h"

#include <Eigen/Cholesky>

namespace gr::robust::dsp {
namespace {

/// The search for a constellation looks at this many symbols.
constexpr index searched = 512;

} // namespace

decision_refiner::decision_refiner(
    const std::vector<std::vector<complex>>& constellations, index capacity)
    : d_turned(capacity),
      d_decisions(capacity),
      d_refined(capacity),
      d_variances(capacity),
      d_costs(capacity)
{
    for (const auto& given : constellations) {
        const slicer points(given);
        d_alphabets.push_back(
            { points, points.symmetry(), { points.alphabet(), searched } });
    }
}

/// 0 for one that turns the line by under a sixteenth of a cycle in these symbols.
float decision_refiner::find_frequency(const_planar row,
                                       index count,
                                       const hypothesis& guess)
{
    mth_power_estimator& line = d_alphabets[guess.constellation].line;
    condition(row, count, { 1e15f, std::abs(guess.gain), 0, 0 }, d_turned);
    const float frequency = line.find(d_turned, count, 0.5f).frequency;
    const float cycles = std::abs(frequency) * static_cast<float>(line.order() * count);
    return cycles < 1.0f / 16 ? 0 : frequency;
}

/// One round of expectation and maximisation on a hypothesis. Leaves the errors in
/// d_turned.
void decision_refiner::decide(const_planar row,
                              const float* on,
                              index count,
                              hypothesis& guess)
{
    const slicer& points = d_alphabets[guess.constellation].points;
    condition(
        row,
        count,
        { 1e15f, std::abs(guess.gain), -std::arg(guess.gain) / two_pi, guess.frequency },
        d_turned);
    points.expect(
        d_turned, count, guess.error, d_decisions, d_variances.data(), d_costs.data());
    float symbols = 1e-3f;
    float doubt = 0;
    float cost = 0;
    for (index t = 0; t < count; ++t) {
        if (on[t] > 0) {
            symbols += 1;
            doubt += d_variances[t];
            cost += std::min(d_costs[t], 10.0f);
        } else {
            d_decisions.set(t, 0);
            d_turned.set(t, 0);
        }
    }
    const index half = count / 2;
    const complex early = inner(d_decisions, d_turned, half);
    const complex late = inner(d_decisions + half, d_turned + half, count - half);
    const complex excess =
        (early + late) / (real_inner(d_decisions, d_decisions, count) + doubt + 1e-6f);
    if (!(power_of(excess) > 1e-6f)) {
        guess.cost = 1e30f;
        return;
    }
    blend(-std::abs(excess), d_decisions, 1, d_turned, count);
    guess.error = std::max(
        (real_inner(d_turned, d_turned, count) / power_of(excess) + doubt) / symbols,
        1e-8f);
    guess.cost = cost / symbols - std::log(power_of(guess.gain));
    guess.gain /= excess;
    if (guess.frequency != 0) {
        const float turn = std::arg(late * std::conj(early));
        guess.frequency += turn / two_pi / static_cast<float>(half);
        guess.gain *= std::polar(1.0f, turn);
    }
}

/// Tries phases 5.6 degrees apart, over the turn that leaves the constellation as it was.
decision_refiner::hypothesis
decision_refiner::search(const_planar row, const float* on, index count, hypothesis guess)
{
    const int steps = 64 / d_alphabets[guess.constellation].symmetry;
    hypothesis best;
    for (int step = -steps / 2; step < steps / 2; ++step) {
        hypothesis tried = guess;
        tried.gain *= std::polar(1.0f, two_pi * static_cast<float>(step) / 64);
        decide(row, on, count, tried);
        decide(row, on, count, tried);
        best = tried.cost < best.cost ? tried : best;
    }
    for (int round = 0; round < 2 && best.cost < 1e30f; ++round) {
        decide(row, on, count, best);
    }
    return best;
}

/// Alternates decisions and least squares. False if the decisions break down.
bool decision_refiner::fit_wiener(
    row_set& rows, index i, index span, const float* on, hypothesis& best)
{
    const index length = rows.length();
    small_matrix gram(span, span);
    for (index a = 0; a < span; ++a) {
        for (index b = 0; b <= a; ++b) {
            gram(a, b) = inner(rows.row(a), rows.row(b), length);
        }
    }
    gram.diagonal().array() += 1e-6 * static_cast<double>(length);
    const Eigen::LLT<Eigen::Ref<small_matrix>> factors(gram);

    const float first_error = best.error;
    small_row coefficients = small_row::Unit(span, i);
    for (int round = 0; round < 24; ++round) {
        const hypothesis used = best;
        rows.mix(coefficients, d_refined);
        decide(d_refined, on, length, best);
        if (!(best.error < 4 * first_error && best.cost < 1e30f)) {
            return false;
        }
        // Fitting the errors, not the decisions, keeps float32's precision at any SNR.
        condition(d_turned,
                  length,
                  { 1e15f,
                    1 / std::abs(used.gain),
                    std::arg(used.gain) / two_pi,
                    -used.frequency },
                  d_turned);
        small_row gradient(span);
        for (index a = 0; a < span; ++a) {
            gradient[a] = inner(rows.row(a), d_turned, length);
        }
        const small_row step = -factors.solve(gradient.transpose()).transpose();
        coefficients += step;
        coefficients /= std::complex<double>(coefficients[i]);
        if (round > 0 && step.squaredNorm() - std::norm(step[i]) < 2e-4 * best.error) {
            break;
        }
    }
    rows.replace(i, coefficients);
    return true;
}

std::optional<decision_refiner::alignment> decision_refiner::refine(
    row_set& rows, index i, index span, const row_profile& profile, const float* on)
{
    const index length = rows.length();
    const index start = rows.strongest_part(i, searched, searched / 4);
    const const_planar part = rows.row(i) + start;
    index count = std::min(length, searched);

    const float unit_gain = 1 / std::sqrt(profile.power);
    hypothesis best;
    for (index c = 0; c < static_cast<index>(d_alphabets.size()); ++c) {
        const float blur = d_alphabets[c].points.min_distance_squared() / 6;
        const hypothesis still =
            search(part, on + start, count, { c, 0, unit_gain, blur });
        best = still.cost < best.cost ? still : best;
        const float frequency = find_frequency(part, count, { c, 0, unit_gain });
        if (frequency != 0) {
            const hypothesis turning =
                search(part, on + start, count, { c, frequency, unit_gain, blur });
            best = turning.cost < best.cost - 20 / static_cast<float>(count) ? turning
                                                                             : best;
        }
    }
    // Unrelated points give an error of over a sixth of the squared distance.
    const auto fits = [&] {
        return best.error <
               0.15f * d_alphabets[best.constellation].points.min_distance_squared();
    };
    // Noisy symbols gain even from poor decisions. A clean row that does not fit would
    // lose.
    const bool noisy = profile.edge_snr_db < 27 &&
                       profile.independent_samples > 0.9f * profile.active_samples;
    if (!fits() && !(noisy && best.cost < 1e30f)) {
        return std::nullopt;
    }

    // The frequency is good for about twice the symbols that it was fitted on.
    for (; best.frequency != 0 && count < length - start;
         count = std::min(2 * count, length - start)) {
        decide(part, on + start, count, best);
    }
    best.gain *= std::polar(1.0f, two_pi * best.frequency * static_cast<float>(start));

    if (!fit_wiener(rows, i, span, on, best) || !fits()) {
        return std::nullopt;
    }
    const complex gain = best.gain * d_alphabets[best.constellation].points.scale();
    return best.frequency == 0
               ? alignment{ gain, d_alphabets[best.constellation].symmetry }
               : alignment{ std::abs(gain), 1 << 20 };
}

} // namespace gr::robust::dsp
