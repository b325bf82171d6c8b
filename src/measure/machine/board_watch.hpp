#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "model/board.hpp"

namespace layerscope {

inline constexpr std::string_view kBoardFile = "board.json";

// Reads a Jetson's power mode, clocks and throttling while it lives. On any other machine it does nothing.
class BoardWatch {
 public:
  BoardWatch();
  BoardWatch(const BoardWatch&) = delete;
  BoardWatch& operator=(const BoardWatch&) = delete;
  ~BoardWatch() { stop(); }

  void save_in(const std::string& folder);

 private:
  void watch();
  void stop();
  void sample();
  [[nodiscard]] double over_current_events() const;

  std::string root_, gpu_;
  BoardState state_;
  std::vector<BoardSample> samples_;
  double events_before_ = 0;
  bool was_hot_ = false, is_stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace layerscope
