#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"

namespace layerscope {

enum class PhaseKind : std::uint8_t { kSetup, kBuild, kWarmup, kSteady };
template <>
inline constexpr std::array kNamesOf<PhaseKind>{"setup", "build", "warmup", "steady"};

// The user's choices that change what is read or found.
struct Options {
  std::optional<int> run;                   // which run of a log with several, from 1
  std::optional<int> optimization_profile;  // which profile of layer information with several, from 0
  std::optional<int> engine;
  std::optional<PhaseKind> phase;  // of a trace; by default the steady one
  std::string gpu;                 // the device to compare with, where the files name none
  bool diagnosing = false;         // also read engines, configs and broken files, for what is wrong with them
  std::vector<std::string> shapes{};     // of a model's dynamic inputs: "images:8x3x640x640"
  std::optional<int> shape_id{};         // of a trace in which an engine ran at several shapes
  std::optional<double> p99_limit_ms{};  // that the best point of a sweep must keep
};

struct DoctorOptions {
  std::string tensorrt;  // the release to check models and engines against
  bool dla = false;
};

}  // namespace layerscope
