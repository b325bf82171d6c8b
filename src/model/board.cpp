#include "model/board.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "model/saved_json.hpp"

namespace layerscope {
namespace {

// In a sample with much less load than the busiest, the clock may still have been on its way up.
constexpr double kBusyShareOfMostLoad = 0.5;

}  // namespace

void BoardState::summarize(std::vector<BoardSample> taken) {
  const auto spread = [&](std::optional<double> BoardSample::* member) {
    std::vector<double> values;
    for (const BoardSample& sample : taken) {
      if (const std::optional<double> value = sample.*member) values.push_back(*value);
    }
    return spread_of(std::move(values));
  };
  const double least_load = kBusyShareOfMostLoad * spread(&BoardSample::gpu_load).max.value_or(0);
  std::erase_if(taken, [&](const BoardSample& sample) { return sample.gpu_load.value_or(0) < least_load; });
  const Spread gpu = spread(&BoardSample::gpu_mhz);
  gpu_mhz = gpu.median;
  least_gpu_mhz = gpu.min;
  most_gpu_mhz = gpu.max;
  memory_mhz = spread(&BoardSample::memory_mhz).median;
  cpu_mhz = spread(&BoardSample::cpu_mhz).median;
  cores = spread(&BoardSample::cores).max;
  celsius = spread(&BoardSample::celsius).max;
  samples = std::ssize(taken);
}

void write_board_members(JsonWriter& json, const BoardState& board) {
  json.field_or_null("power_mode", board.power_mode);
  for (const auto& [name, member] : kBoardFigures) json.field(name, board.*member);
  json.field("clocks_locked", board.clocks_locked);
  json.field("throttling", board.throttling);
  json.field("samples", board.samples);
}

std::string saved_board(const BoardState& board) {
  return saved_json("layerscope-board", write_board_members, board);
}

}  // namespace layerscope
