#include <gtest/gtest.h>

#include <random>

#include "analyze/analyze.hpp"
#include "analyze/trace/repeats.hpp"
#include "model/trace_summary.hpp"
#include "model/validate.hpp"

namespace layerscope {
namespace {

// A letter is a kernel of 10 microseconds, or of 100 if it is a capital. "|" waits for the GPU, "t" times the
// kernel before it, and brackets are TensorRT's own range around an inference.
Profile traced(std::string_view script) {
  auto trace = std::make_shared<Trace>();
  Nanoseconds now = 0, opened = 0;
  std::uint32_t calls = 0;
  const auto call = [&](const char* name) {
    trace->calls.push_back({now, now + 1'000, ++calls, 1, 1, trace->strings.intern(name)});
    now += 2'000;
  };
  for (const char step : script) {
    if (step == '[') {
      opened = now++;
    } else if (step == ']') {
      trace->ranges.push_back({opened, now++, 1, 1, trace->strings.intern("ExecutionContext::enqueue"),
                               trace->strings.intern("TensorRT")});
    } else if (step == '|' || step == 't') {
      call(step == '|' ? "cudaStreamSynchronize" : "cudaEventSynchronize");
    } else {
      call("cudaLaunchKernel");
      const Nanoseconds start = std::exchange(now, now + (step < 'a' ? 100'000 : 10'000));
      const StringId name = trace->strings.intern(std::string(1, static_cast<char>(step | ' ')));
      trace->ops.push_back({.start = start, .end = now, .correlation = calls, .process = 1, .name = name});
    }
  }
  Profile profile = analyze({Evidence{.trace = trace}}, {});
  validate(profile);
  return profile;
}

std::string times(std::size_t count, std::string_view part) {
  std::string whole;
  while (count-- > 0) whole += part;
  return whole;
}

std::string phases_of(const Profile& profile) {
  std::string words;
  for (const Phase& phase : profile.trace->phases) {
    if (phase.kind != PhaseKind::kSetup)
      words += std::string(name_of(phase.kind)) + std::to_string(phase.inferences) + " ";
  }
  return words;
}

TEST(Phases, OfAScript) {
  const std::string tuning = "utututvtvtvtwtwtwtxtxtxtytytyt|";
  const std::vector<std::tuple<std::string, const char*, std::size_t>> cases{
      {times(6, "abcdef|"), "steady6 ", 6},
      {"ABCDEF|" + times(6, "abcdef|"), "warmup1 steady6 ", 6},
      {tuning + times(6, "abcdef|"), "build0 steady6 ", 6},
      {times(5, "abcdecdecdefg|"), "steady5 ", 13},    // blocks inside a network are no inferences
      {times(3, "[" + tuning + "]"), "steady3 ", 15},  // TensorRT's marks outrank the pattern
      {tuning + times(2, "[abcdef]|"), "build0 steady2 ", 6},
  };
  for (const auto& [script, phases, layers] : cases) {
    const Profile profile = traced(script);
    EXPECT_EQ(phases_of(profile), phases) << script;
    EXPECT_EQ(profile.layers.size(), layers) << script;
  }
}

TEST(Phases, AnyNetworkIsFoundAfterAnySetUp) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string network = "abcde", set_up(random() % 6, 'z');
    for (std::size_t more = random() % 30; more > 0; --more)
      network += static_cast<char>('c' + (random() % 12));
    const std::size_t count = 3 + (random() % 10);
    const Profile profile = traced(set_up + "|" + times(count, network + "|"));
    EXPECT_EQ(profile.iterations, count) << network;
    EXPECT_NEAR(profile.total_ms.value_or(0), 0.01 * static_cast<double>(network.size()), 1e-9) << network;
  }
}

TEST(Phases, RepeatsNeverOverlap) {
  std::mt19937 random(2);
  std::size_t found = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<SequenceStep> steps(random() % 200);
    const std::uint32_t period = 1 + (random() % 9);
    for (std::uint32_t at = 0; at < steps.size(); ++at)
      steps[at] = {1'000, random() % 40 == 0 ? 99 : at % period, at % period == 0};
    std::vector<int> uses(steps.size());
    for (const Repeats& repeats : find_repeats(steps)) {
      found += repeats.spans.size();
      for (const Span span : repeats.spans) {
        for (std::size_t at = span.begin; at < span.end; ++at) ASSERT_EQ(++uses.at(at), 1);
      }
    }
  }
  EXPECT_GT(found, 1'000);
}

}  // namespace
}  // namespace layerscope
