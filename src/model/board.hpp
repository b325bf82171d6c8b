#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json_writer.hpp"

namespace layerscope {

// A Jetson's clocks, load and temperature at one moment.
struct BoardSample {
  std::optional<double> gpu_load{};  // 0 to 1
  std::optional<double> gpu_mhz{}, memory_mhz{}, cpu_mhz{}, cores{}, celsius{};
};

// A Jetson while its GPU worked. The clocks are medians, and the temperature is the highest.
struct BoardState {
  std::string power_mode{};  // "MODE_15W"
  std::optional<double> gpu_mhz{}, least_gpu_mhz{}, most_gpu_mhz{};
  std::optional<double> gpu_limit_mhz{};  // that the power mode allows
  std::optional<double> memory_mhz{}, cpu_mhz{}, cores{}, celsius{};
  std::optional<bool> clocks_locked{};
  std::vector<std::string> throttling{};
  std::int64_t samples = 0;

  // Samples in which the GPU was idle count only if it was idle in all of them.
  void summarize(std::vector<BoardSample> taken);
};

// Its figures by their names in the JSON.
inline constexpr auto kBoardFigures =
    std::to_array<std::pair<const char*, std::optional<double> BoardState::*>>({
        {"gpu_mhz", &BoardState::gpu_mhz},
        {"least_gpu_mhz", &BoardState::least_gpu_mhz},
        {"most_gpu_mhz", &BoardState::most_gpu_mhz},
        {"gpu_limit_mhz", &BoardState::gpu_limit_mhz},
        {"memory_mhz", &BoardState::memory_mhz},
        {"cpu_mhz", &BoardState::cpu_mhz},
        {"cores", &BoardState::cores},
        {"celsius", &BoardState::celsius},
    });

// Writes the members of an object that the caller has opened.
void write_board_members(JsonWriter& json, const BoardState& board);
std::string saved_board(const BoardState& board);

}  // namespace layerscope
