#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "analyze/frame/pieces.hpp"
#include "model/frame.hpp"

namespace layerscope {

// The names of all frames, and of like threads, as one tree, from which the stages are cut.
class StageTree {
 public:
  // The time of one name at one position, without that of the names inside it.
  struct Cell {
    std::int32_t node = 0;
    Position position;
    ThreadTimes timed;   // in the frames that give the stages' lengths
    ThreadTimes traced;  // in those that give their work on the GPU
    double moment = 0;   // its `timed` wall time, weighted by how far through the turn it came
    std::set<ThreadId> threads;
    std::int32_t stage = kNoId;
  };

  // Gives the cell of each piece.
  std::vector<std::int32_t> add_thread(std::span<const NamedSpan> spans, std::span<const Piece> pieces);
  std::vector<Cell> cells;

  // Sets each cell's `stage`, once their times are means for a frame. The stages have names and parts, and as
  // yet no times. What is too small for a stage is in the last, of kind kOther.
  std::vector<Stage> cut(const StringPool& strings, double frame_ms, bool has_several_engines);
  [[nodiscard]] bool has_ranges() const { return has_ranges_; }  // among the stages that were cut
  [[nodiscard]] bool has_functions() const { return has_functions_; }

 private:
  struct Node {
    std::int32_t parent = kNoId;
    NamedSpan name{};
    std::vector<std::int32_t> children{};
    double wall = 0, code = 0;  // with its children; `code` leaves out the engines, copies and waits
    double own_code = 0;        // without them
    double in_ranges = 0;       // the part of `wall` that the user's ranges cover
    std::set<std::int32_t> engines{};
    std::int32_t stage = kNoId;
  };
  void add_up();
  void cut_the_rest(const std::vector<bool>& opened, const StringPool& strings, double frame_ms,
                    bool has_several_engines, std::vector<Stage>& stages);
  [[nodiscard]] bool is_opened(const Node& node, double frame_ms) const;
  void add_parts(const Node& node, const StringPool& strings, int depth, double least_ms, Stage& stage) const;

  std::vector<Node> nodes_{1};  // the root is first, and a parent comes before its children
  std::map<std::tuple<std::int32_t, StringId, StringId, std::uint32_t, std::int32_t>, std::int32_t> node_ids_;
  std::map<std::pair<std::int32_t, Position>, std::int32_t> cell_ids_;
  bool has_ranges_ = false, has_functions_ = false;
};

}  // namespace layerscope
