#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Files that hold no times, but that `doctor` can check.
namespace layerscope {

// What an engine file tells without TensorRT.
struct EngineHeader {
  std::string path;
  bool is_rtx = false;
  std::string version;             // "10.3.0.26"; engines from before 8.6 hold none
  std::uint32_t format = 0;        // the serialization number of those older engines
  std::uint64_t prefix_bytes = 0;  // an exporter's metadata in front
  std::string exporter;
  std::uint64_t stored_bytes = 0;  // after the prefix
  std::optional<std::uint64_t> declared_bytes;
  bool header_cut = false;

  [[nodiscard]] std::string runtime() const { return is_rtx ? "TensorRT-RTX" : "TensorRT"; }
};

// A UFF or Caffe model.
struct LegacyModel {
  std::string path;
  bool caffe = false;
  std::vector<std::string> foreign_operators;  // those that its TensorRT parser lacks
  std::vector<std::string> inputs, outputs;
};

// What a file is, though it stands in place of an engine or a model.
struct FileKind {
  std::string_view format, what, fix;
};

struct WrongFile {
  FileKind kind;
  bool meant_as_model = false;
  std::string damage{};  // it is an ONNX model after all, but the reader refused it for this reason
};

}  // namespace layerscope
