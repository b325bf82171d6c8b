// The frame's line at the top, and its table of stages.
#include <algorithm>
#include <span>

#include "base/format.hpp"
#include "present/text_sections.hpp"

namespace layerscope {
namespace {

class StageTable {
 public:
  explicit StageTable(const Frame& frame)
      : frame_(frame), longest_ms_(std::ranges::max(frame.stages, {}, &Stage::mean_ms).mean_ms) {}

  void add(const Stage& stage, bool with_parts) {
    const bool is_slowest = &stage == &frame_.slowest();
    const Ink ink = stage.kind == StageKind::kOther ? Ink::kDim : is_slowest ? Ink::kBold : Ink::kPlain;
    const bool has_share = stage.lane == 0 && frame_.mean_ms() > 0;
    std::vector<Cell>& row = rows_.emplace_back();
    row = {{(stage.basis == Basis::kMeasured ? "" : "~") + format_ms(stage.mean_ms), ink},
           {has_share ? format_percent(stage.mean_ms / frame_.mean_ms()) : "beside",
            has_share ? ink : Ink::kDim},
           {"", stage.kind == StageKind::kEngine ? Ink::kGreen : Ink::kBlue,
            longest_ms_ > 0 ? stage.mean_ms / longest_ms_ : 0}};
    for (const auto member : known_times()) row.push_back(time_cell(stage.*member));
    row.push_back({stage.name + (with_parts ? "" : main_part(stage)), ink});
    row.push_back({with_parts ? stage.place : stage.place.substr(stage.place.rfind('/') + 1), Ink::kDim});
    for (const StagePart& part : std::span(stage.parts).first(with_parts ? stage.parts.size() : 0)) {
      std::vector<Cell>& inner = rows_.emplace_back(3 + known_times().size());
      inner.front() = {format_ms(part.mean_ms), Ink::kDim};
      inner.push_back({std::string(2 * static_cast<std::size_t>(part.depth), ' ') + part.name, Ink::kDim});
      inner.push_back({part.place, Ink::kDim});
    }
  }

  void print(Terminal& terminal) {
    std::vector<Column> columns{{"ms"}, {"share"}, {"", Column::Kind::kBar, true}};
    for (const auto member : known_times())
      columns.push_back({member == &Stage::cpu_ms ? "CPU" : member == &Stage::gpu_ms ? "GPU" : "wait"});
    columns.push_back({"stage", Column::Kind::kName});
    if (std::ranges::any_of(rows_, [](const std::vector<Cell>& row) { return !row.back().text.empty(); })) {
      columns.push_back({"where", Column::Kind::kName});
    } else {
      for (std::vector<Cell>& row : rows_) row.pop_back();
    }
    terminal.table(columns, rows_);
  }

 private:
  using Time = std::optional<double> Stage::*;

  [[nodiscard]] std::vector<Time> known_times() const {
    std::vector<Time> times{&Stage::cpu_ms, &Stage::gpu_ms, &Stage::wait_ms};
    std::erase_if(times, [&](Time member) {
      return std::ranges::none_of(frame_.stages,
                                  [&](const Stage& stage) { return (stage.*member).has_value(); });
    });
    return times;
  }

  static Cell time_cell(std::optional<double> ms) {
    constexpr double kUnseenMs = 0.005;
    if (!ms) return {"-", Ink::kDim};
    return *ms < kUnseenMs ? Cell{"0", Ink::kDim}
                           : Cell{*ms < 10 ? formatted("{:.2f}", *ms) : format_ms(*ms)};
  }

  static std::string main_part(const Stage& stage) {
    const bool has_one = stage.kind != StageKind::kEngine && !stage.parts.empty() &&
                         2 * stage.parts.front().mean_ms > stage.mean_ms;
    return has_one ? " > " + stage.parts.front().name : "";
  }

  const Frame& frame_;
  double longest_ms_;
  std::vector<std::vector<Cell>> rows_;
};

// The smallest stages of the loop go with what has no name, so that the table still adds up.
Frame with_largest_stages(const Frame& frame, std::size_t most) {
  Frame brief{.stages = {}};
  std::vector<const Stage*> by_size;
  for (const Stage& stage : frame.stages) {
    if (stage.kind != StageKind::kOther) by_size.push_back(&stage);
  }
  std::ranges::stable_sort(by_size, std::greater{}, [&](const Stage* stage) {
    return std::pair(stage == &frame.slowest(), stage->mean_ms);
  });
  by_size.resize(std::min(by_size.size(), most - 1));
  Stage rest{.name = "", .kind = StageKind::kOther};
  std::int64_t left_out = 0;
  for (const Stage& stage : frame.stages) {
    if (std::ranges::count(by_size, &stage) > 0) {
      brief.stages.push_back(stage);
      continue;
    }
    ++left_out;
    if (stage.lane != 0) continue;
    rest.mean_ms += stage.mean_ms;
    rest.idle_ms += stage.mean_ms;  // so that it is never taken for the slowest
    rest.basis = std::max(rest.basis, stage.basis);
    for (const auto member : {&Stage::cpu_ms, &Stage::gpu_ms, &Stage::wait_ms}) {
      if (const std::optional<double> ms = stage.*member) rest.*member = (rest.*member).value_or(0) + *ms;
    }
  }
  rest.name = formatted("({})", counted(left_out, "more stage"));
  brief.stages.insert(std::ranges::upper_bound(brief.stages, 0, {}, &Stage::lane), std::move(rest));
  return brief;
}

}  // namespace

void print_frame_line(Terminal& terminal, const Frame& frame) {
  std::string text = formatted("{} ms", format_ms(frame.mean_ms()));
  if (!frame.period_ms) text += " in these stages";
  if (const std::optional<double> rate = frame.rate()) {
    text += formatted(", {}{} a second", frame.period_ms ? "" : "so at most ", format_rate(*rate));
    const std::optional<double> best = frame.rate_without_engines();
    if (best && frame.engine_ms > 0.0)
      text += formatted("; {} if the engine took no time", format_rate(*best));
  }
  if (frame.includes_profiler) text += " (profiler on)";
  terminal.paragraph(text, 0, headline_label(as_sentence(frame.unit)), Ink::kBold);
}

void print_stages(Terminal& terminal, const Frame& frame, std::size_t most) {
  const Basis basis = std::ranges::max(frame.stages, {}, &Stage::basis).basis;
  terminal.heading(formatted("By stage (measured{}, per {}, from {})",
                             basis == Basis::kMeasured ? "" : formatted(" or ~{}", name_of(basis)),
                             frame.unit, frame.source));
  const bool is_whole = most == 0 || frame.stages.size() <= most;
  const Frame shown = is_whole ? Frame{frame.stages} : with_largest_stages(frame, most);
  StageTable table(shown);
  for (const Stage& stage : shown.stages) table.add(stage, most == 0);
  table.print(terminal);
}

}  // namespace layerscope
