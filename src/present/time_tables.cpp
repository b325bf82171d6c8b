#include "present/text_sections.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

constexpr int kDefaultRows = 12;

struct TimeRow {
  std::optional<double> ms;
  Basis basis = Basis::kMeasured;
  Cell name;
  std::vector<Cell> facts{};
  Ink bar_ink = Ink::kBlue;
  std::string below_name{};
};

std::size_t rows_to_show(const TextView& view, std::size_t count) {
  const auto top = static_cast<std::size_t>(view.top.value_or(kDefaultRows));
  // A row that says "1 more" might as well be that one.
  return top == 0 || count <= top + (view.top ? 0 : 1) ? count : top;
}

template <typename Item>
void add_rest(const std::vector<const Item*>& sorted, std::string_view noun, std::vector<TimeRow>& rows) {
  if (rows.size() == sorted.size()) return;
  const auto count = static_cast<std::int64_t>(sorted.size() - rows.size());
  TimeRow rest{
      .name = {formatted("({}; --top 0 shows all)", counted(count, formatted("more {}", noun))), Ink::kDim},
      .bar_ink = Ink::kDim};
  for (std::size_t i = rows.size(); i < sorted.size(); ++i) {
    if (!sorted[i]->mean_ms) continue;
    rest.ms = rest.ms.value_or(0) + *sorted[i]->mean_ms;
    rest.basis = std::max(rest.basis, sorted[i]->basis);
  }
  rows.push_back(std::move(rest));
}

template <typename Item>
bool takes_no_time(const Item& item) {
  return item.mean_ms && rounds_to_no_time(*item.mean_ms);
}

template <typename Item>
std::vector<const Item*> slowest_first(std::vector<const Item*> items) {
  std::erase_if(items, [](const Item* item) { return takes_no_time(*item); });
  std::ranges::stable_sort(items, [](const Item* a, const Item* b) { return a->mean_ms > b->mean_ms; });
  return items;
}

std::vector<const Group*> by_time(const std::vector<Group>& groups) {
  std::vector<const Group*> all;
  all.reserve(groups.size());
  for (const Group& group : groups) all.push_back(&group);
  return slowest_first(std::move(all));
}

bool is_aligned(const Profile& profile) { return profile.model_join && profile.model_join->guessed() > 0; }

std::string_view how_to_open(const Profile& profile) {
  const bool on_gpu = std::ranges::any_of(profile.layers, [](const Layer& layer) {
    return is_divided_blind(layer) && layer.device == Device::kGpu;
  });
  return on_gpu ? " `layerscope run MODEL.onnx` or `layerscope record -- PROGRAM` measures them." : "";
}

void print_time_rows(Terminal& terminal, const Profile& profile, const std::string& name_title,
                     const std::vector<Column>& fact_columns, const std::vector<TimeRow>& rows) {
  static constexpr std::array kMarks{"", "*", "~"};
  using Kind = Column::Kind;
  std::vector<Column> columns;
  if (profile.total_ms) columns = {{"ms"}, {"share"}, {"", Kind::kBar}};
  columns.push_back({name_title, Kind::kName});
  extend(columns, fact_columns);
  double longest = 0;
  for (const TimeRow& row : rows)
    longest = std::max(longest, row.bar_ink == Ink::kDim ? 0 : row.ms.value_or(0));

  std::vector<std::vector<Cell>> cells;
  for (const TimeRow& row : rows) {
    auto& line = cells.emplace_back();
    if (row.ms) {
      const bool has_bar = row.bar_ink != Ink::kDim && longest > 0;
      line = {{kMarks[static_cast<std::size_t>(row.basis)] + format_ms(*row.ms),
               has_bar ? Ink::kBold : Ink::kDim},
              {format_percent(profile.share_of(*row.ms)), has_bar ? Ink::kPlain : Ink::kDim},
              {"", row.bar_ink, has_bar ? *row.ms / longest : 0}};
    } else if (profile.total_ms) {
      line = {{"?"}, {}, {}};
    }
    line.push_back(row.name);
    extend(line, row.facts);
    if (row.below_name.empty()) continue;
    auto& below = cells.emplace_back(columns.size() - fact_columns.size());
    below.back() = {"  " + row.below_name, Ink::kDim};
  }
  terminal.table(columns, cells);

  const auto any_is = [&](Basis basis) {
    return std::ranges::any_of(rows, [&](const TimeRow& row) { return row.ms && row.basis == basis; });
  };
  std::vector<std::string> legend;
  if (any_is(Basis::kDerived))
    legend.emplace_back(is_aligned(profile) ? "* derived: measured kernels, placed by their order"
                                            : "* derived from measured times");
  if (any_is(Basis::kEstimated))
    legend.emplace_back(any_is(Basis::kDerived)
                            ? "~ estimated"
                            : "~ estimated: a layer's time is divided among its nodes, or its type guessed");
  terminal.paragraph(join(legend, "; "), 2, {}, Ink::kDim);
  if (any_is(Basis::kEstimated) && std::ranges::any_of(profile.layers, is_divided_blind)) {
    terminal.paragraph(
        formatted("Only a region's total was measured, so the ranking of its parts is unknown.{}",
                  how_to_open(profile)),
        2, {}, Ink::kYellow);
  }
}

// "/a/b/conv/Conv + /a/b/Add" becomes "/a/b/conv/Conv + Add", where the name would be cut anyway.
std::string without_repeated_path(const std::string& name) {
  constexpr std::size_t kFits = 60;
  const std::vector<std::string_view> nodes = split(name, " + ");
  if (name.size() <= kFits || !name.starts_with('/')) return name;
  std::string_view path = nodes.front();
  for (const std::string_view node : nodes) {
    path = {path.begin(), std::mismatch(path.begin(), path.end(), node.begin(), node.end()).first};
  }
  path = path.substr(0, path.rfind('/') + 1);
  return path.size() > 1 ? replace_all(name, formatted(" + {}", path), " + ") : name;
}

// TensorRT's 43-character preamble would leave no room for the part that tells reformats apart.
std::string brief_name(const Layer& layer) {
  std::string_view name = layer.name;
  if (!layer.decode_name) return layer.name;
  if (!consume(name, "Reformatting CopyNode for ") || layer.neighbour.empty())
    return without_repeated_path(layer.name);
  const std::string_view side = name.starts_with("Input") ? "input" : "output";
  return formatted("reformat {} {} of {}", side, before(after(name, "Tensor "), " "), layer.neighbour);
}

Ink ink_of(const Layer& layer) {
  if (layer.role != Role::kCompute) return Ink::kYellow;
  return layer.device == Device::kGpu ? Ink::kBlue : Ink::kMagenta;
}

// With each compiled region's steps in its place, as IProfiler lists them from TensorRT 10.
std::vector<const Layer*> finest_rows_by_time(const Profile& profile) {
  std::vector<const Layer*> rows;
  for (const Layer& layer : profile.layers)
    for_each_step(layer, [&](const Layer& row) { rows.push_back(&row); });
  return slowest_first(std::move(rows));
}

void print_layer_table(Terminal& terminal, const Profile& profile, const TextView& view) {
  const std::vector<const Layer*> sorted = finest_rows_by_time(profile);
  std::vector<TimeRow> rows;
  while (rows.size() < rows_to_show(view, sorted.size())) {
    const Layer& layer = *sorted[rows.size()];
    const std::string engine = profile.engines.size() > 1 ? std::to_string(layer.engine) : "";
    const std::string device(layer.device == Device::kGpu ? "" : name_of(layer.device));
    const bool is_titled = layer.title != layer.name;
    rows.push_back({layer.mean_ms,
                    layer.basis,
                    {is_titled ? layer.title : brief_name(layer)},
                    {{engine, Ink::kDim},
                     {device, Ink::kMagenta},
                     {layer.ran_in.value_or(1) < 1 ? format_percent(layer.ran_in.value_or(1)) : ""},
                     {layer.precision, Ink::kDim},
                     {describe_bound(layer), Ink::kDim},
                     {describe_least_time(layer), Ink::kDim},
                     {describe_rates(layer), Ink::kDim},
                     {is_titled ? brief_name(layer) : "", Ink::kDim}},
                    ink_of(layer)});
  }
  add_rest(sorted, "layer", rows);
  terminal.heading(profile.total_ms ? "Slowest layers (measured, per inference)"
                                    : "Layers, in execution order (the input has no times)");
  const auto fact = [](const char* title) { return Column{title, Column::Kind::kText, true}; };
  print_time_rows(terminal, profile, "layer",
                  {fact("engine"),
                   fact("on"),
                   fact("ran in"),
                   fact("precision"),
                   fact("bound"),
                   {"least ms", Column::Kind::kNumber, true},
                   fact("achieved"),
                   {"name", Column::Kind::kName, true}},
                  rows);
  const auto has_estimate = [](const Layer* layer) { return !describe_least_time(*layer).empty(); };
  if (std::any_of(sorted.begin(),
                  sorted.begin() + static_cast<std::ptrdiff_t>(rows_to_show(view, sorted.size())),
                  has_estimate))
    terminal.paragraph("~ least: what its work needs at the GPU's peaks, estimated from its shapes", 2, {},
                       Ink::kDim);
}

// Without times, the model's work is what there is to show.
std::vector<Column> group_columns(const Profile& profile) {
  const auto optional = [](const char* title) { return Column{title, Column::Kind::kNumber, true}; };
  if (profile.total_ms) return {optional("each"), optional("layers")};
  return {{"FLOPs"}, {"weights"}, optional("bytes"), optional(profile.model_only ? "nodes" : "layers")};
}

template <typename Item>
std::vector<Cell> group_facts(const Profile& profile, const Item& group) {
  const Cell layers{std::to_string(std::max(group.layers.size(), group.parts.size())), Ink::kDim};
  if (profile.total_ms) {
    const bool repeats = group.repeats > 1 && group.mean_ms;
    return {{repeats ? formatted("{} x {}", group.repeats,
                                 format_ms(*group.mean_ms / static_cast<double>(group.repeats)))
                     : ""},
            layers};
  }
  const auto cell = [&](std::optional<double> amount, auto format) {
    return Cell{amount ? format(*amount) : profile.model_join ? "?" : ""};
  };
  return {cell(group.work.operations, format_amount), cell(group.work.weights, format_amount),
          cell(group.work.bytes, format_bytes), layers};
}

std::string_view how_grouped(const Profile& profile) {
  if (profile.total_ms) return "measured, per inference";
  return profile.model_join ? "derived from the model: no times, and bytes as if nothing were fused"
                            : "no times";
}

void print_module_table(Terminal& terminal, const Profile& profile, const TextView& view) {
  std::vector<const Module*> tops;
  for (const Module& module : view.modules) {
    if (module.depth == 1 && !takes_no_time(module)) tops.push_back(&module);
  }
  const std::size_t shown = rows_to_show(view, tops.size());
  std::vector<TimeRow> rows;
  for (const Module& module : view.modules) {
    if (shown < tops.size() && &module == tops[shown]) break;
    if (takes_no_time(module)) continue;
    const std::string indent(2 * static_cast<std::size_t>(module.depth - 1), ' ');
    rows.push_back({module.mean_ms,
                    module.basis,
                    {indent + module.name, module.depth == 1 ? Ink::kBold : Ink::kPlain},
                    group_facts(profile, module)});
  }
  std::vector<TimeRow> rest(shown);
  add_rest(tops, "module", rest);
  if (rest.size() > shown) rows.push_back(rest.back());
  terminal.heading(formatted("By module ({}; each includes those under it)", how_grouped(profile)));
  print_time_rows(terminal, profile, "module", group_columns(profile), rows);
}

}  // namespace

void print_group_table(Terminal& terminal, const Profile& profile, const Grouping& grouping,
                       const TextView& view) {
  const std::vector<const Group*> sorted = by_time(grouping.groups);
  std::vector<TimeRow> rows;
  while (rows.size() < rows_to_show(view, sorted.size())) {
    const Group& group = *sorted[rows.size()];
    const std::string words =
        view.group_words.empty() ? "" : view.group_words[&group - grouping.groups.data()];
    rows.push_back(
        {group.mean_ms, group.basis, {group.name}, group_facts(profile, group), Ink::kBlue, words});
  }
  add_rest(sorted, "group", rows);
  terminal.heading(formatted("By {} ({})", grouping.by, how_grouped(profile)));
  print_time_rows(terminal, profile, grouping.by, group_columns(profile), rows);
}

void print_time_table(Terminal& terminal, const Profile& profile, const TextView& view) {
  if (profile.layers.empty()) return;
  if (!view.modules.empty()) {
    print_module_table(terminal, profile, view);
  } else if (view.grouping) {
    print_group_table(terminal, profile, *view.grouping, view);
  } else {
    print_layer_table(terminal, profile, view);
  }
}

}  // namespace layerscope
