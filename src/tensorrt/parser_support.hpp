#pragma once

#include <string>
#include <string_view>

// Which release's ONNX parser has which operator.
namespace layerscope::onnx {

// Releases are numbered major × 100 + minor: 805 is 8.5.
inline constexpr int kNewestRelease = 1101;  // the last whose changes the tables have
inline constexpr int kNever = 99'999;
inline constexpr int kLocalFunctionsArrive = 900;

struct Release {
  int number = kNewestRelease;
  bool rtx = false;  // TensorRT-RTX 1.7: the newest parser, with no library of plugins

  [[nodiscard]] std::string name() const;  // "TensorRT 8.5"
};

// "8.5", "10.3.0.26", "8" for the last 8.x, "rtx", or empty for the newest. Throws on anything else.
Release parse_release(std::string_view text);
std::string release_name(int number);

int arrival_of(std::string_view op, Release release);  // the first release that has it, or kNever
bool is_bundled_plugin(std::string_view op);

}  // namespace layerscope::onnx
