// SPDX-License-Identifier: GPL-3.0-or-later
// The sample loops do not allocate, whatever the input does.
#include "dsp/demodulator/demodulator.h"
#include "dsp/detector/detector.h"
#include "dsp/equalizer/equalizer.h"
#include "dsp/noise/stable_noise.h"
#include "dsp/separator/separator.h"

#include <Eigen/Core>

#include <cstdlib>
#include <iostream>
#include <random>

using namespace gr::robust;

namespace {

volatile std::size_t allocations = 0; // Compilers assume that malloc() leaves it alone.

void* counted(void* memory)
{
    ++allocations;
    return memory;
}

const std::vector<dsp::complex> qpsk{ { 1, 1 }, { -1, 1 }, { -1, -1 }, { 1, -1 } };
constexpr dsp::index frame = 1000;
constexpr dsp::index training = 40;

/// Frames with an echo, then a gain step, silence and NaN.
std::vector<dsp::complex> troubled_link(std::vector<dsp::complex>& sequence)
{
    std::vector<dsp::complex> samples(40 * frame);
    dsp::stable_noise<dsp::complex>({ 1.5, 0.02 }, 1)
        .generate(samples.data(), 40 * frame);
    std::minstd_rand random(1);
    sequence.resize(training);
    std::generate(
        sequence.begin(), sequence.end(), [&] { return qpsk[random() / 64 % 4]; });
    for (dsp::index t = 0; t + 1 < 40 * frame; ++t) {
        const auto symbol =
            t % frame < training ? sequence[t % frame] : qpsk[random() / 64 % 4];
        const float gain = t < 10500 ? 1.0f : 50.0f;
        samples[t] += gain * symbol;
        samples[t + 1] += gain * dsp::complex(0, 0.4f) * symbol;
    }
    std::fill_n(samples.begin() + 20500, 2000, 0);
    samples[30500] = NAN;
    return samples;
}

template <typename Receiver>
bool runs_without_allocating(Receiver&& receiver,
                             const std::vector<dsp::complex>& samples)
{
    const std::size_t before = allocations;
    for (dsp::index start = 0; start < 40 * frame; start += frame) {
        receiver.input().push(samples.data() + start, frame);
        receiver.input().mark(start);
        while (receiver.next().count > 0) {
        }
    }
    return allocations == before && receiver.status().locked;
}

/// Each sample is held for two, which makes a pulse.
bool demodulates_without_allocating(const std::vector<dsp::complex>& samples,
                                    const std::vector<dsp::complex>& sequence,
                                    const std::string& receiver)
{
    demodulator_options options;
    options.receiver = receiver;
    dsp::demodulator engine({ 2, qpsk, { 0, 1, 2, 3 }, 0, sequence, false, options });
    const std::size_t before = allocations;
    for (const dsp::complex sample : samples) {
        const std::array held{ sample, sample };
        engine.push(held.data(), 2);
        while (engine.next() > 0) {
            engine.soft_bits();
        }
    }
    return allocations == before && engine.status().locked;
}

/// The antennas hear the link and a delayed copy, which is a second source.
bool separates_without_allocating(const std::vector<dsp::complex>& samples,
                                  const dsp::source_hints& hints)
{
    dsp::separator separator(2, 2, frame, hints);
    const std::size_t before = allocations;
    for (dsp::index start = 0; start < 39 * frame; start += frame) {
        const std::array antennas{ samples.data() + start, samples.data() + start + 77 };
        separator.push(antennas.data(), frame);
        separator.solve();
    }
    return allocations == before && separator.status().num_sources == 2;
}

} // namespace

// Eigen, VOLK and operator new all end in these, which glibc lets a program replace.
// NOLINTBEGIN(*-reserved-identifier, *-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(std::size_t count, std::size_t size) noexcept
{
    return counted(__libc_calloc(count, size));
}
void* realloc(void* memory, std::size_t size) noexcept
{
    return counted(__libc_realloc(memory, size));
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept
{
    return counted(__libc_memalign(alignment, size));
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept
{
    *memory = aligned_alloc(alignment, size);
    return *memory != nullptr ? 0 : ENOMEM;
}
}
#pragma GCC visibility pop
// NOLINTEND(*-reserved-identifier, *-inconsistent-declaration-parameter-name)

int main()
try {
    std::vector<dsp::complex> sequence;
    auto samples = troubled_link(sequence);
    int failures = 0;
    const auto check = [&](const char* name, bool holds) {
        std::cout << name << (holds ? ": ok\n" : ": FAILED\n");
        failures += holds ? 0 : 1;
    };
    check("the counter sees operator new", allocations > 0);
    const std::size_t before_eigen = allocations;
    const Eigen::VectorXf probe = Eigen::VectorXf::Zero(8);
    const float* volatile kept = probe.data(); // or the compiler leaves it out
    check("the counter sees Eigen", kept != nullptr && allocations > before_eigen);

    dsp::equalizer_options textbook;
    textbook.forgetting_factor = 0.99;
    const auto equalizer = [&](dsp::algorithm algorithm,
                               int feedback,
                               const dsp::equalizer_options& options) {
        return runs_without_allocating(
            dsp::equalizer({ algorithm, 15, feedback, 1, qpsk, sequence }, options),
            samples);
    };
    check("mccc", equalizer(dsp::mccc, 0, {}));
    check("lad with feedback", equalizer(dsp::lad, 3, {}));
    check("blind mccc",
          runs_without_allocating(dsp::equalizer({ dsp::mccc, 15, 2, 1, qpsk, {} }, {}),
                                  samples));
    check("textbook crls", equalizer(dsp::crls, 0, textbook));

    check("detector",
          runs_without_allocating(
              dsp::detector({ 1, qpsk, { 0, 1, 2, 3 }, sequence }, {}), samples));
    check("demodulator with a sync word",
          demodulates_without_allocating(samples, sequence, "auto"));
    check("trained demodulator",
          demodulates_without_allocating(
              samples, { samples.begin(), samples.begin() + 64 }, "mccc"));
    check("separator with decisions",
          separates_without_allocating(samples, { { qpsk } }));
    check("separator with a wanted band",
          separates_without_allocating(samples, { {}, 0, 0.35, 2, { -0.1, 0.1 } }));
    check("separator with pulses", separates_without_allocating(samples, { {}, 2 }));

    dsp::stable_noise<dsp::complex> noise({ 1.5, 1, 0, 8 }, 1);
    const std::size_t before = allocations;
    noise.generate(samples.data(), 40 * frame);
    check("noise", allocations == before);
    return failures;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
