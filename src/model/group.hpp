#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/layer.hpp"
#include "model/row_id.hpp"

namespace layerscope {

// What the model's nodes in a group have to do, each counted once. Null if that of any is unknown.
struct GroupWork {
  std::optional<double> operations, weights, bytes;
};

// What a layer, or one of its steps, gives to a group.
struct GroupPart {
  RowId row;
  std::optional<double> mean_ms;
  Basis basis = Basis::kMeasured;
};

struct Group {
  std::string name;
  std::optional<double> mean_ms;
  Basis basis = Basis::kMeasured;
  std::vector<int> layers;
  GroupWork work{};
  std::int64_t repeats = 1;  // the modules folded into it
  std::vector<GroupPart> parts{};
};

enum class GroupBy : std::uint8_t { kLayer, kSource, kModule, kType, kPrecision, kTactic, kKernel, kStage };
template <>
inline constexpr std::array kNamesOf<GroupBy>{"layer",     "source", "module", "type",
                                              "precision", "tactic", "kernel", "stage"};

// Groups that add up to the profile's total, slowest first.
struct Grouping {
  std::string by;  // what the groups are, for a heading
  std::vector<Group> groups;
};

// A node of the module tree. Parents come before their children, and slower siblings first.
struct Module {
  std::string name;   // the whole path: "layer1/0/conv1"
  std::string label;  // its last part
  int parent = -1;
  int depth = 1;
  std::optional<double> mean_ms;  // with its children
  Basis basis = Basis::kMeasured;
  std::vector<int> layers;  // with its children's
  GroupWork work{};
  std::int64_t repeats = 1;
  std::vector<GroupPart> parts{};
};

}  // namespace layerscope
