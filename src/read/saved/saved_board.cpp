// A Jetson's state, as `run` and `record` save it.
#include "read/format.hpp"
#include "read/saved/saved_file.hpp"

namespace layerscope {
namespace {

bool is_saved_board(const Input& input) { return is_saved_as(input, "layerscope-board"); }

void read_saved_board(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const JsonDocument document(input);
  const Json root = document.root();
  require_version(input, root, "state of a board");
  BoardState& board = evidence.run.board.emplace();
  board.power_mode = root["power_mode"].text();
  for (const auto& [name, member] : kBoardFigures) board.*member = saved_amount(root[name]);
  if (!board.celsius && root["celsius"].number() > -300.0)
    board.celsius = std::min(0.0, *root["celsius"].number());
  if (root["clocks_locked"].exists()) board.clocks_locked = root["clocks_locked"].truth();
  board.throttling = root["throttling"].texts();
  board.samples = std::max<std::int64_t>(0, root["samples"].integer().value_or(0));
}

}  // namespace

const Format kSavedBoard{"layerscope-board", is_saved_board, read_saved_board};

}  // namespace layerscope
