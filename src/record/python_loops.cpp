#include "record/python_loops.hpp"

#include <string_view>

#include "record/python_object.hpp"

namespace layerscope::recording {
namespace {

// In a shorter stretch, the hook's cost for each call already covers what the instructions lose.
constexpr Time kShortestStretch = 2'000, kShortestLoop = 20'000;
constexpr std::size_t kMostCodeObjects = 4096;

// Each instruction is two bytes. The opcodes are those of the `dis` module of each version.
bool jumps_back(std::string_view code, long minor_version) {
  constexpr unsigned kExtendedArgument = 144;
  std::size_t argument = 0;
  for (std::size_t at = 0; at + 1 < code.size(); at += 2) {
    const auto opcode = static_cast<unsigned char>(code[at]);
    argument = (argument << 8U) | static_cast<unsigned char>(code[at + 1]);
    if (minor_version == 11 ? opcode == 140 || (opcode >= 173 && opcode <= 176)
                            : opcode >= 113 && opcode <= 115 && argument <= at / 2)
      return true;
    if (opcode != kExtendedArgument) argument = 0;
  }
  return false;
}

}  // namespace

bool PythonLoops::take(const PythonApi& api, PyObject* frame, bool in_caller, PythonLoop stretch,
                       ThreadLog& log) {
  const bool is_slowed = api.minor_version == 10 || api.minor_version == 11;
  if (!is_slowed || stretch.end - stretch.start < kShortestStretch || !has_loop(api, frame, in_caller))
    return false;
  if (stretch.start - latest_.end > kShortestStretch) {
    ThreadLog::Writer writer(log);
    if (latest_.end - latest_.start >= kShortestLoop && writer.has_room()) writer.add(latest_);
    latest_.start = stretch.start;
  }
  latest_.end = stretch.end;
  return true;
}

bool PythonLoops::has_loop(const PythonApi& api, PyObject* frame, bool in_caller) {
  const KeptError kept(api);
  const Reference code =
      in_caller ? Reference(api, frame, "f_back")["f_code"] : Reference(api, frame, "f_code");
  if (has_loop_.size() == kMostCodeObjects) has_loop_.clear();
  const auto [known, is_new] = has_loop_.try_emplace(code.address());
  if (is_new) known->second = jumps_back(code["co_code"].bytes(), api.minor_version);
  return known->second;
}

}  // namespace layerscope::recording
