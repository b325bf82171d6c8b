#include "measure/machine/board_watch.hpp"

#include <algorithm>
#include <csignal>

#include "base/format.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "base/system.hpp"

namespace layerscope {
namespace {

constexpr std::chrono::milliseconds kFirstSamplePeriod{100};
constexpr std::size_t kMostKeptSamples = 4096;

std::optional<double> number_in(const std::string& path, double unit = 1) {
  const std::optional<double> number = parse_number(small_file(path));
  return number ? std::optional(*number / unit) : std::nullopt;
}

// The Nano, TX2 and Xavier, Orin on JetPack 5 and later, and Thor name it in these ways.
std::string find_gpu_clock(const std::string& root) {
  for (const char* const name : {"*.gpu", "*.gp10b", "*.gv11b", "*.ga10b", "gpu-gpc-0"}) {
    const std::vector<std::string> found = paths_under(root, formatted("/sys/class/devfreq/{}", name));
    if (!found.empty()) return found.front();
  }
  return {};
}

// The status is "pmode:0002", and the config names it in "< POWER_MODEL ID=2 NAME=MODE_15W >".
std::string power_mode_of(const std::string& root) {
  const std::string status = small_file(root + "/var/lib/nvpmodel/status");
  const std::optional<std::int64_t> id = parse_integer(before(trim(after(status, "pmode:")), " "));
  if (!id) return {};
  const std::string config = small_file(root + "/etc/nvpmodel.conf");
  for (const std::string_view line : split(config, "\n")) {
    const std::string_view name = after(line, formatted("POWER_MODEL ID={} NAME=", *id));
    if (!name.empty() && trim(line).starts_with('<')) return std::string(trim(before(name, ">")));
  }
  return formatted("mode {}", *id);
}

// Each cooling device but the fan and the alarms works by lowering a clock.
bool is_cooling_by_clock(const std::string& device) {
  const std::string type = small_file(device + "/type");
  return (contains(type, "freq") || contains(type, "balanced") || contains(type, "throttle")) &&
         number_in(device + "/cur_state") > 0.0;
}

}  // namespace

BoardWatch::BoardWatch() : root_(variable("LAYERSCOPE_BOARD_ROOT")), gpu_(find_gpu_clock(root_)) {
  if (gpu_.empty()) return;
  state_.power_mode = power_mode_of(root_);
  state_.gpu_limit_mhz = number_in(gpu_ + "/max_freq", 1e6);
  if (const auto least_mhz = number_in(gpu_ + "/min_freq", 1e6))
    state_.clocks_locked = least_mhz == state_.gpu_limit_mhz;
  events_before_ = over_current_events();
  // Signals are for the thread that watches the program.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  thread_ = std::thread([this] { watch(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

double BoardWatch::over_current_events() const {
  double count = 0;
  for (const std::string& path : paths_under(root_, "/sys/class/hwmon/hwmon*/oc[1-3]_event_cnt"))
    count += number_in(path).value_or(0);
  return count;
}

void BoardWatch::sample() {
  BoardSample now{.gpu_load = number_in(gpu_ + "/device/load", 1000),
                  .gpu_mhz = number_in(gpu_ + "/cur_freq", 1e6)};
  // Only root may read the first two.
  for (const char* const path : {"/sys/kernel/debug/bpmp/debug/clk/emc/rate",
                                 "/sys/kernel/debug/clk/emc/clk_rate", "/sys/class/devfreq/bwmgr/cur_freq"}) {
    if (!now.memory_mhz) now.memory_mhz = number_in(root_ + path, 1e6);
  }
  for (const std::string& core : paths_under(root_, "/sys/devices/system/cpu/cpu[0-9]*")) {
    if (number_in(core + "/online") == 0.0) continue;
    now.cores = now.cores.value_or(0) + 1;
    now.cpu_mhz = std::max(now.cpu_mhz, number_in(core + "/cpufreq/scaling_cur_freq", 1000));
  }
  for (const std::string& zone : paths_under(root_, "/sys/class/thermal/thermal_zone*")) {
    // The power chip always says 100.
    if (!starts_with_nocase(small_file(zone + "/type"), "PMIC"))
      now.celsius = std::max(now.celsius, number_in(zone + "/temp", 1000));
  }
  was_hot_ = was_hot_ || std::ranges::any_of(paths_under(root_, "/sys/class/thermal/cooling_device*"),
                                             is_cooling_by_clock);
  samples_.push_back(now);
}

// A long recording keeps every second sample, and takes them half as often from then on.
void BoardWatch::watch() {
  std::chrono::milliseconds period = kFirstSamplePeriod;
  std::unique_lock lock(mutex_);
  for (sample(); !wake_.wait_for(lock, period, [this] { return is_stopping_; }); sample()) {
    if (samples_.size() < kMostKeptSamples) continue;
    for (std::size_t at = 0; at < kMostKeptSamples / 2; ++at) samples_[at] = samples_[2 * at];
    samples_.resize(kMostKeptSamples / 2);
    period *= 2;
  }
}

void BoardWatch::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void BoardWatch::save_in(const std::string& folder) {
  if (gpu_.empty()) return;
  stop();
  if (was_hot_) state_.throttling.emplace_back("heat");
  if (over_current_events() > events_before_) state_.throttling.emplace_back("over-current");
  state_.summarize(samples_);
  write_file(formatted("{}/{}", folder, kBoardFile), saved_board(state_));
}

}  // namespace layerscope
