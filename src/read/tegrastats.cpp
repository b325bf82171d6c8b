// A log of tegrastats, from any JetPack, with or without the output of `nvpmodel -q`.
#include <algorithm>

#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kMostBoardSamples = 2'000'000;
// Under this load the governor holds the highest clock that it may, so a lower one was forced on it.
constexpr double kFullLoad = 0.95, kForcedDownShare = 0.9;
constexpr int kLeastForcedSamples = 2;

bool is_tegrastats_line(std::string_view text) {
  return contains(text, "RAM ") && contains(text, "(lfb ") && contains_nocase(text, " CPU [");
}

std::optional<double> board_number(std::string_view text) {
  const std::optional<double> number = parse_number(text);
  return number >= 0.0 && number < 1e6 ? number : std::nullopt;
}

// "99%@1300", "99%@[1300,1300]" and "@[1300,0]" give the highest. Without root there is only "99%".
std::optional<double> clock_in(std::string_view value) {
  std::optional<double> most;
  for (const std::string_view part : split(before(after(value, "@"), "]"), ","))
    most = std::max(most, board_number(part.substr(part.starts_with('[') ? 1 : 0)));
  return most > 0.0 ? most : std::nullopt;
}

BoardSample sample_in(std::string_view text) {
  BoardSample sample;
  const std::vector<std::string_view> words = split_words(text);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at], next = at + 1 < words.size() ? words[at + 1] : "";
    if (is_one_of(word, "GR3D_FREQ GR3D")) {
      if (const auto percent = contains(next, "%") ? board_number(before(next, "%")) : std::nullopt)
        sample.gpu_load = *percent / 100;
      sample.gpu_mhz = clock_in(next);
    } else if (is_one_of(word, "EMC_FREQ EMC")) {
      sample.memory_mhz = clock_in(next);
    } else if (equals_nocase(word, "CPU") && next.starts_with('[')) {
      const std::vector<std::string_view> cores = split(before(next.substr(1), "]"), ",");
      sample.cores = std::ranges::count_if(cores, [](std::string_view core) { return contains(core, "%"); });
      sample.cpu_mhz = clock_in(after(next, "]"));  // the oldest have one clock for all
      for (const std::string_view core : cores) sample.cpu_mhz = std::max(sample.cpu_mhz, clock_in(core));
    } else if (word.ends_with('C') && !word.starts_with("PMIC@")) {  // which always says 100
      // A sensor that is off says -256.
      const auto celsius = parse_number(before(after(word, "@"), "C"));
      if (celsius > -100.0 && celsius < 1000.0) sample.celsius = std::max(sample.celsius, celsius);
    }
  }
  return sample;
}

bool was_forced_down(const std::vector<BoardSample>& samples) {
  double most_mhz = 0;
  int forced = 0;
  for (const BoardSample& sample : samples) {
    const bool is_full = sample.gpu_load >= kFullLoad && sample.gpu_mhz;
    forced = is_full && sample.gpu_mhz < kForcedDownShare * most_mhz ? forced + 1 : 0;
    if (forced == kLeastForcedSamples) return true;
    // After a pause the governor climbs anew.
    most_mhz = is_full ? std::max(most_mhz, sample.gpu_mhz.value_or(0)) : 0;
  }
  return false;
}

bool is_tegrastats(const Input& input) {
  const std::vector<std::string_view> lines = split(trim(input.clean_head()), "\n");
  const auto own = std::ranges::count_if(lines, is_tegrastats_line);
  constexpr std::ptrdiff_t kMostOtherLines = 8;
  const auto others =
      std::ranges::count_if(lines, [](std::string_view line) { return !trim(line).empty(); }) - own;
  return own > 0 && others <= kMostOtherLines && !contains(input.clean_head(), " ms");
}

void read_tegrastats(const Input& input, const Options& /*options*/, Evidence& evidence) {
  BoardState& board = evidence.run.board.emplace();
  std::vector<BoardSample> samples;
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    if (contains(line.text, "NV Power Mode:")) board.power_mode = trim(after(line.text, "NV Power Mode:"));
    // A line that Ctrl-C cut may end in half a number.
    if (!is_tegrastats_line(line.text) || (!line.terminated && !samples.empty())) continue;
    if (samples.size() == kMostBoardSamples)
      input.fail(line_place(line.number), "the log is too long", "Give the part that covers the run");
    samples.push_back(sample_in(line.text));
  }
  if (was_forced_down(samples)) board.throttling.emplace_back("the GPU's clock fell under full load");
  board.summarize(std::move(samples));
}

}  // namespace

const Format kTegrastats{"tegrastats", is_tegrastats, read_tegrastats};

}  // namespace layerscope
