#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/enum_names.hpp"

// Which of a model's nodes `tune` puts Q/DQ nodes before. docs/precisions.md explains the fields.
namespace layerscope {

// A convolution or a matrix multiplication.
struct NodeChoice {
  enum class Spared : std::uint8_t { kNo, kUnsuited, kForSpeed, kForAccuracy };

  std::string node{}, module{};
  std::string group{};  // nodes that TensorRT runs as one share it, and are quantised together or not at all
  std::optional<double> range{}, residual_range{};
  Spared spared = Spared::kNo;
  std::string why{};                // it is spared
  std::optional<double> gain_ms{};  // of quantising it, with its conversions
  std::optional<double> harm{};     // its group's share of the error of quantising every node

  [[nodiscard]] bool is_quantized() const { return spared == Spared::kNo; }
};
template <>
inline constexpr std::array kNamesOf<NodeChoice::Spared>{"no", "unsuited", "speed", "accuracy"};

struct Quantization {
  std::string type{}, rest{};       // int8 or fp8, and the type of all else
  std::vector<NodeChoice> nodes{};  // in the model's order
  // How many times its limit the engine lost on the samples of the search, if that had to know.
  std::optional<double> excess{};

  [[nodiscard]] bool has_given_back() const {
    return std::ranges::count(nodes, NodeChoice::Spared::kForAccuracy, &NodeChoice::spared) > 0;
  }
  // How many nodes are left out, and what for: "5 of 50: 2 unsuited, 3 for speed".
  [[nodiscard]] std::string in_words() const;
  std::unordered_map<std::string, NodeChoice*> quantized_by_name();
  // Takes back what is still quantised of a group.
  void spare(const std::string& group, NodeChoice::Spared reason, const std::string& why);
};

inline std::string trial_kind_for(const std::string& type) { return type + "-qdq"; }

}  // namespace layerscope
