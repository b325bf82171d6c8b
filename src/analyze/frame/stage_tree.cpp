#include "analyze/frame/stage_tree.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace layerscope {
namespace {

// Shares of the frame. The user has chosen each range, so one of any size is a stage.
constexpr double kSmallestFunction = 0.03, kSmallestPart = 0.01;
// Code with no name of its own is a stage from here, and is otherwise left with the rest.
constexpr double kSmallestUnnamed = 0.05;
constexpr double kPartOfItsStage = 0.1;
constexpr std::size_t kMostParts = 12, kMostNamedStages = 24;

std::string place_of(const NamedSpan& span, const StringPool& strings) {
  if (span.function == nullptr || span.function->file == 0) return {};
  return formatted("{}:{}", strings[span.function->file], span.function->line);
}

bool is_code(Position position) {
  return position.kind == Position::Kind::kBefore || position.kind == Position::Kind::kAfter;
}

Stage unnamed_stage(Position position, bool has_several_engines) {
  const std::string engine = name_of_engine_stage(position.engine, has_several_engines);
  switch (position.kind) {
    case Position::Kind::kBefore:
      return {.name = "before " + engine, .kind = StageKind::kBefore};
    case Position::Kind::kCopyIn:
      return {.name = "copies to " + engine, .kind = StageKind::kCopies};
    case Position::Kind::kEngine:
      return {.name = engine, .kind = StageKind::kEngine};
    case Position::Kind::kCopyOut:
      return {.name = "copies from " + engine, .kind = StageKind::kCopies};
    case Position::Kind::kAfter:
      break;
  }
  return {.name = "after " + engine, .kind = StageKind::kAfter};
}

}  // namespace

std::vector<std::int32_t> StageTree::add_thread(std::span<const NamedSpan> spans,
                                                std::span<const Piece> pieces) {
  std::vector<std::int32_t> span_nodes;
  for (const NamedSpan& span : spans) {
    const std::int32_t parent = span.parent == kNoId ? 0 : span_nodes[span.parent];
    const FunctionCall call = span.function != nullptr ? *span.function : FunctionCall{};
    const auto [entry, is_new] = node_ids_.try_emplace({parent, span.name, call.file, call.line, span.engine},
                                                       static_cast<std::int32_t>(nodes_.size()));
    if (is_new) {
      nodes_[parent].children.push_back(entry->second);
      nodes_.push_back({parent, span});
    }
    span_nodes.push_back(entry->second);
  }
  std::vector<std::int32_t> piece_cells;
  for (const Piece& piece : pieces) {
    const std::int32_t node = piece.span == kNoId ? 0 : span_nodes[piece.span];
    const auto [entry, is_new] =
        cell_ids_.try_emplace({node, piece.position}, static_cast<std::int32_t>(cells.size()));
    if (is_new) cells.push_back({.node = node, .position = piece.position});
    piece_cells.push_back(entry->second);
  }
  return piece_cells;
}

void StageTree::add_up() {
  for (const Cell& cell : cells) {
    Node& node = nodes_[cell.node];
    node.wall += cell.timed.wall;
    node.code = node.own_code += cell.timed.wall - cell.timed.with_gpu;
    if (cell.timed.in_engines > 0) node.engines.insert(cell.position.engine);
  }
  for (std::size_t id = nodes_.size() - 1; id > 0; --id) {
    Node &node = nodes_[id], &parent = nodes_[node.parent];
    parent.wall += node.wall;
    parent.code += node.code;
    parent.in_ranges += node.name.function == nullptr ? node.wall : node.in_ranges;
    parent.engines.insert(node.engines.begin(), node.engines.end());
  }
  for (Node& node : nodes_)
    std::ranges::stable_sort(node.children, std::greater{}, [&](std::int32_t id) { return nodes_[id].wall; });
}

// A name around an engine gives way to the names inside it while it holds much else: `predict` does, and
// `inference` does not.
bool StageTree::is_opened(const Node& node, double frame_ms) const {
  constexpr double kMuchElse = 0.15, kNearlyAll = 0.9, kLittle = 0.01;
  const bool is_range = node.name.function == nullptr;
  const bool has_ranges = 2 * node.in_ranges > node.wall;
  if (has_ranges && (!is_range || node.wall >= kNearlyAll * frame_ms)) return true;
  if (node.engines.empty()) return false;
  if (node.wall >= kNearlyAll * frame_ms && node.code >= kLittle * frame_ms) return true;
  if (is_range && !has_ranges) return false;
  return node.engines.size() > 1 || node.code >= std::max(kMuchElse * node.wall, kSmallestUnnamed * frame_ms);
}

void StageTree::add_parts(const Node& node, const StringPool& strings, int depth, double least_ms,
                          Stage& stage) const {
  for (const std::int32_t id : node.children) {
    const Node& child = nodes_[id];
    const bool is_worth_it = child.wall >= least_ms || (child.name.function == nullptr && child.wall > 0);
    if (!is_worth_it || stage.parts.size() == kMostParts) continue;
    stage.parts.push_back({strings[child.name.name], place_of(child.name, strings), depth, child.wall});
    add_parts(child, strings, depth + 1, least_ms, stage);
  }
}

std::vector<Stage> StageTree::cut(const StringPool& strings, double frame_ms, bool has_several_engines) {
  add_up();
  std::vector<Stage> stages;
  std::vector<bool> opened(nodes_.size());
  opened[0] = true;
  std::vector<std::int32_t> candidates;
  for (std::int32_t id = 1; id < std::ssize(nodes_); ++id) {
    if (!opened[nodes_[id].parent]) continue;
    opened[id] = is_opened(nodes_[id], frame_ms);
    if (!opened[id]) candidates.push_back(id);
  }
  std::ranges::stable_sort(candidates, std::greater{}, [&](std::int32_t id) { return nodes_[id].wall; });
  for (const std::int32_t id : candidates) {
    Node& node = nodes_[id];
    const bool is_range = node.name.function == nullptr;
    const bool is_large = is_range ? node.wall > 0 : node.wall >= kSmallestFunction * frame_ms;
    if (node.engines.empty() && (!is_large || stages.size() >= kMostNamedStages)) continue;
    (is_range ? has_ranges_ : has_functions_) = true;
    node.stage = static_cast<std::int32_t>(stages.size());
    Stage& stage =
        stages.emplace_back(Stage{.name = strings[node.name.name],
                                  .kind = node.engines.empty() ? StageKind::kNamed : StageKind::kEngine,
                                  .place = place_of(node.name, strings)});
    add_parts(node, strings, 1, std::max(kPartOfItsStage * node.wall, kSmallestPart * frame_ms), stage);
  }
  for (Node& node : std::span(nodes_).subspan(1)) {
    if (node.stage == kNoId) node.stage = nodes_[node.parent].stage;
  }

  cut_the_rest(opened, strings, frame_ms, has_several_engines, stages);
  return stages;
}

// What is left is an opened function's own code, or has only its position to go by.
void StageTree::cut_the_rest(const std::vector<bool>& opened, const StringPool& strings, double frame_ms,
                             bool has_several_engines, std::vector<Stage>& stages) {
  const auto is_own_code = [&](const Cell& cell) {
    const Node& node = nodes_[cell.node];
    return cell.node != 0 && opened[cell.node] && is_code(cell.position) && node.name.function != nullptr &&
           node.own_code >= kSmallestUnnamed * frame_ms;
  };
  const auto key_of = [&](const Cell& cell) {
    return is_own_code(cell) ? std::pair(cell.node, Position{}) : std::pair(0, cell.position);
  };
  std::map<std::pair<std::int32_t, Position>, double> sums;
  for (const Cell& cell : cells) {
    // A function that is too small for a stage has a name all the same, and is not taken for code without
    // one.
    const bool is_small_function = !opened[cell.node] && is_code(cell.position);
    if (nodes_[cell.node].stage == kNoId && !is_small_function) sums[key_of(cell)] += cell.timed.wall;
  }
  const double smallest = stages.empty() ? 0 : kSmallestUnnamed * frame_ms;
  std::map<std::pair<std::int32_t, Position>, std::int32_t> unnamed;
  for (const auto& [key, ms] : sums) {
    const auto& [id, position] = key;
    const bool is_engine = position.kind == Position::Kind::kEngine;
    if (ms <= 0 || (!is_engine && (ms < smallest || position.engine == kNoId) && id == 0)) continue;
    unnamed[key] = static_cast<std::int32_t>(stages.size());
    const NamedSpan& name = nodes_[id].name;
    stages.push_back(
        id == 0 ? unnamed_stage(position, has_several_engines)
                : Stage{.name = strings[name.name] + " (its own code)", .place = place_of(name, strings)});
    has_functions_ = has_functions_ || id != 0;
  }
  for (Cell& cell : cells) {
    const auto found =
        opened[cell.node] || !is_code(cell.position) ? unnamed.find(key_of(cell)) : unnamed.end();
    cell.stage = nodes_[cell.node].stage;
    if (cell.stage == kNoId)
      cell.stage = found == unnamed.end() ? static_cast<std::int32_t>(stages.size()) : found->second;
  }
  stages.push_back({.name = "(other code)", .kind = StageKind::kOther});
}

}  // namespace layerscope
