// A sweep's points, and inferences that ran side by side.
#include <algorithm>
#include <numeric>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "present/text_sections.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kMostModuleColumns = 6, kBriefGrowth = 2;

// A column, which is left out if no point has it.
struct LoadColumn {
  Column column;
  std::function<std::string(const LoadPoint&)> cell;
};

template <typename Value, typename Format>
std::function<std::string(const LoadPoint&)> cell_of(std::optional<Value> LoadPoint::* member,
                                                     Format format) {
  return [=](const LoadPoint& point) { return point.*member ? format(*(point.*member)) : std::string(); };
}

std::string shapes_of(const LoadPoint& point) {
  std::vector<std::string> shapes;
  for (const auto& [name, shape] : point.shapes)
    shapes.push_back(point.shapes.size() > 1 ? formatted("{}:{}", name, shape) : shape);
  return join(shapes, ",");
}

bool counts_items(const Load& load) {
  return std::ranges::any_of(load.points,
                             [](const LoadPoint& point) { return point.items_per_inference > 1; });
}

std::vector<LoadColumn> load_columns(const Load& load) {
  using enum Column::Kind;
  const bool is_decoder = load.is_of_decoder();
  const auto rate = [](const LoadPoint& point) {
    return point.items_per_second() ? format_rate(*point.items_per_second()) : "";
  };
  const auto memory = [](const LoadPoint& point) {
    return point.memory_bytes ? (point.memory_is_derived ? "~" : "") + format_bytes(*point.memory_bytes) : "";
  };
  return {{{"Step", kText}, [](const LoadPoint& point) { return std::string(name_of(point.phase)); }},
          {{"Context"}, cell_of(&LoadPoint::context, format_count)},
          {{"Shape", kName}, [=](const LoadPoint& point) { return is_decoder ? "" : shapes_of(point); }},
          {{"Batch"}, cell_of(&LoadPoint::batch, format_count)},
          {{"Streams"}, cell_of(&LoadPoint::streams, format_count)},
          {{"Concurrency"}, cell_of(&LoadPoint::concurrency, format_count)},
          {{"Requests/s"}, cell_of(&LoadPoint::rate, format_rate)},
          {{is_decoder           ? "Tokens/s"
            : counts_items(load) ? "Items/s"
                                 : "Inferences/s"},
           rate},
          {{"p50 ms"}, cell_of(&LoadPoint::p50_ms, format_ms)},
          {{"p99 ms"}, cell_of(&LoadPoint::p99_ms, format_ms)},
          {{"Queue ms", kNumber, true}, cell_of(&LoadPoint::queue_ms, format_ms)},
          {{"Model busy", kNumber, true}, cell_of(&LoadPoint::model_share, format_percent)},
          {{"Memory", kNumber, true}, memory}};
}

Cell verdict_on(const Load& load, int id) {
  const LoadPoint& point = load.points[id];
  if (!point.throughput) return {point.note, Ink::kYellow};
  if (load.best == id) return {"best", Ink::kGreen};
  return {load.is_within_limit(point) ? "" : point.p99_ms ? "over the limit" : "no p99", Ink::kDim};
}

// Evenly spread, from the first to the last.
std::vector<int> some_of(std::vector<int> ids, std::size_t most) {
  if (most < 2 || ids.size() <= most) return ids;
  std::vector<int> some(most);
  for (std::size_t at = 0; at < most; ++at) some[at] = ids[at * (ids.size() - 1) / (most - 1)];
  return some;
}

void print_points(Terminal& terminal, const Load& load, std::size_t most) {
  std::vector<int> shown(load.points.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (most > 0 && shown.size() > most) {
    shown = some_of(shown, most - 2);
    extend(shown, std::array{load.best.value_or(0), load.peak.value_or(0)});
    sort_unique(shown);
  }
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows(shown.size());
  for (const LoadColumn& one : load_columns(load)) {
    if (std::ranges::all_of(load.points, [&](const LoadPoint& point) { return one.cell(point).empty(); }))
      continue;
    columns.push_back(one.column);
    for (std::size_t at = 0; at < shown.size(); ++at)
      rows[at].push_back(
          {one.cell(load.points[shown[at]]), load.best == shown[at] ? Ink::kBold : Ink::kPlain});
  }
  columns.push_back({"", Column::Kind::kName});
  for (std::size_t at = 0; at < shown.size(); ++at) rows[at].push_back(verdict_on(load, shown[at]));
  terminal.heading(formatted(
      "{} (measured{}{}{})",
      load.is_of_decoder()    ? "Generating"
      : load.is_over_shapes() ? "By shape"
                              : "Under load",
      load.includes_profiler ? " with the profiler on" : "",
      std::ranges::any_of(load.points, &LoadPoint::memory_is_derived) ? "; ~ derived" : "",
      shown.size() < load.points.size() ? formatted("; {} of {} points", shown.size(), load.points.size())
                                        : ""));
  terminal.table(columns, rows);
}

// The modules that grow, at the points from one end of the growth to the other.
void print_growing_modules(Terminal& terminal, const Load& load, const Growth& growth, std::size_t most) {
  std::vector<int> ids;
  for (int id = growth.from; id <= growth.to; ++id) {
    const LoadPoint& point = load.points[id];
    if (!point.modules.empty() && point.phase == load.points[growth.to].phase) ids.push_back(id);
  }
  ids = some_of(ids, kMostModuleColumns);
  std::vector<Column> columns{{"module", Column::Kind::kName}};
  for (const int id : ids) {
    const LoadPoint& point = load.points[id];
    columns.push_back({point.context          ? format_count(*point.context)
                       : point.shapes.empty() ? ""
                                              : printable(point.shapes.begin()->second)});
  }
  std::vector<std::vector<Cell>> rows;
  for (const Growth::Part& part : std::span(growth.parts).first(std::min(most, growth.parts.size()))) {
    std::vector<Cell>& row = rows.emplace_back(std::vector<Cell>{{part.name}});
    for (const int id : ids) {
      const std::vector<ModuleTime>& modules = load.points[id].modules;
      const auto own = std::ranges::find(modules, part.name, &ModuleTime::name);
      row.push_back({own == modules.end() ? "" : format_ms(own->mean_ms)});
    }
  }
  const std::optional<DecoderPhase> phase = load.points[growth.to].phase;
  terminal.heading(formatted("Modules that grow{} (ms; estimated where a layer is in several)",
                             phase ? formatted(" in {}", name_of(phase)) : ""));
  terminal.table(columns, rows);
}

void print_growth(Terminal& terminal, const Load& load, const Growth& growth, bool is_brief) {
  const std::string span =
      formatted("{} to {}", load.points[growth.from].label(), load.points[growth.to].label());
  std::vector<std::vector<Cell>> rows;
  std::vector<std::string> words;
  for (const Growth::Part& part : growth.parts) {
    rows.push_back({{format_ms(part.from_ms)}, {format_ms(part.to_ms)}, {part.name}});
    if (words.size() < kBriefGrowth)
      words.push_back(formatted("{} (+{} ms)", part.name, format_ms(part.to_ms - part.from_ms)));
  }
  if (is_brief) {
    const LoadPoint& last = load.points[growth.to];
    const std::string where = last.phase ? formatted("in {}", name_of(last.phase)) : "at " + last.label();
    return terminal.line(join(words, ", "), 2, {formatted("Grows most {}:", where), Ink::kDim});
  }
  terminal.heading(formatted("Layers that grow most from {} (measured)", span));
  terminal.table({{"From ms"}, {"To ms"}, {"layer", Column::Kind::kName}}, rows);
}

std::string describe_decoder(const Load& load) {
  std::map<DecoderPhase, const LoadPoint*> longest;
  for (const LoadPoint& point : load.points) {
    if (point.phase && point.throughput && point.p50_ms) longest[*point.phase] = &point;
  }
  std::vector<std::string> words;
  for (const auto& [phase, point] : longest) {
    const std::string at = point->context ? " at " + counted(*point->context, "token") : "";
    words.push_back(
        phase == DecoderPhase::kPrefill
            ? formatted("{} ms to the first token", format_ms(point->p50_ms.value_or(0)))
            : formatted("{} tokens a second{}", format_rate(point->items_per_second().value_or(0)), at));
  }
  return join(words, ", then ") + (load.includes_profiler ? " (profiler on)" : "");
}

}  // namespace

void print_load_headlines(Terminal& terminal, const Load& load) {
  if (load.is_of_decoder())
    terminal.paragraph(describe_decoder(load), 0, headline_label("Decoder"), Ink::kBold);
  if (!load.best) return;
  const LoadPoint& best = load.points[*load.best];
  terminal.paragraph(
      formatted("{} {} a second at {}{}{}", format_rate(best.items_per_second().value_or(0)),
                counts_items(load) ? "items" : "inferences", best.label(),
                best.p99_ms ? formatted("; p99 {} ms", format_ms(*best.p99_ms)) : "",
                load.p99_limit_ms ? formatted(", within {}", format_ms(*load.p99_limit_ms)) : ""),
      0, headline_label("Best"), Ink::kBold);
  for (const HostSettings& settings : load.settings) {
    // Each piece stays on one line, so that it can be copied.
    std::vector<std::string> lines;
    for (const std::string_view piece : split(trim(settings.text), "\n")) {
      constexpr std::size_t kWidth = 86;
      if (lines.empty() || lines.back().size() + piece.size() >= kWidth) lines.emplace_back();
      lines.back() += formatted("{}{}", lines.back().empty() ? "" : " ", piece);
    }
    for (const std::string& line : lines)
      terminal.paragraph(line, 0, headline_label(&line == lines.data() ? settings.host : ""));
  }
}

void print_load(Terminal& terminal, const Load& load, std::size_t most_points, std::size_t most_modules) {
  print_points(terminal, load, most_points);
  for (const Growth& growth : load.growth) {
    if (growth.parts.empty()) continue;
    if (growth.by_module && most_modules > 0) {
      print_growing_modules(terminal, load, growth, most_modules);
    } else {
      print_growth(terminal, load, growth, most_points > 0);
    }
  }
}

std::string describe_overlap(const TraceSummary& trace) {
  if (!trace.overlap) return {};
  const Overlap& overlap = *trace.overlap;
  std::string text = formatted("{} at once", overlap.streams);
  if (overlap.per_second)
    text += formatted(", {} inferences a second{}", format_rate(*overlap.per_second),
                      overlap.is_rate_traced ? " (profiler on)" : "");
  if (overlap.slowdown) text += formatted("; kernels that meet take {:.2f} times as long", *overlap.slowdown);
  return text;
}

void print_overlap(Terminal& terminal, const Profile& profile) {
  if (!profile.trace->overlap) return;
  const Overlap& overlap = *profile.trace->overlap;
  terminal.heading("Streams (measured)");
  terminal.paragraph(formatted("{}. {} of the kernels ran beside another inference's.",
                               describe_overlap(*profile.trace), format_percent(overlap.share)),
                     2);
  std::vector<std::vector<Cell>> rows;
  rows.reserve(overlap.layers.size());
  for (const Overlap::Slowed& slowed : overlap.layers)
    rows.push_back(
        {{format_ms(slowed.alone_ms)}, {format_ms(slowed.beside_ms)}, {profile.layers[slowed.layer].title}});
  if (!rows.empty()) terminal.table({{"Alone ms"}, {"Beside another"}, {"layer", Column::Kind::kName}}, rows);
}

}  // namespace layerscope
