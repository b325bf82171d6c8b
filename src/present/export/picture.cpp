#include "present/export/picture.hpp"

#include <algorithm>
#include <set>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kOtherEdge = "#8c959f";

// From Okabe and Ito's palette for colour-blind readers.
std::string_view precision_colour(std::string_view dtype) {
  if (dtype == "fp32") return "#0072b2";
  if (dtype == "fp16" || dtype == "bf16") return "#009e73";
  if (dtype == "int8" || dtype == "fp8") return "#cc79a7";
  return dtype == "int4" || dtype == "fp4" ? "#e69f00" : kOtherEdge;
}

std::string shape_label(const Tensor& tensor) { return shape_text(tensor.shape.value_or(Shape{})); }

}  // namespace

Picture::Picture(const Profile& profile) : profile_(profile) {
  for (const Layer& layer : profile.layers) slowest_ms_ = std::max(slowest_ms_, layer.mean_ms.value_or(0));
}

std::string Picture::title() const {
  std::string text = counted(static_cast<std::int64_t>(profile_.layers.size()), "layer");
  text += profile_.total_ms ? formatted(", {} ms in all", format_ms(*profile_.total_ms)) : ", not timed";
  constexpr std::size_t kLongestGpuName = 36;
  if (!profile_.run.gpu.name.empty())
    text += ", on " + shortened_label(profile_.run.gpu.name, kLongestGpuName);
  return text;
}

std::string Picture::note() const {
  const auto any = [&](auto test) { return std::ranges::any_of(profile_.layers, test); };
  std::vector<std::string> parts;
  if (profile_.edges.empty()) parts.emplace_back("Add detailed layer information for arrows.");
  if (any([](const Layer& layer) { return layer.role == Role::kReformat; }))
    parts.emplace_back("Dashed: a reformat.");
  if (any([](const Layer& layer) { return layer.basis == Basis::kEstimated; }))
    parts.emplace_back("~ is an estimate.");
  if (any([](const Layer& layer) { return layer.basis == Basis::kDerived; }))
    parts.emplace_back("* is derived.");
  return join(parts, " ");
}

std::vector<LegendEntry> Picture::heat_legend() const {
  std::vector<LegendEntry> entries;
  for (std::size_t step = 0; step < kHeat.size() && slowest_ms_ > 0; ++step) {
    const double most_ms = slowest_ms_ * static_cast<double>(step + 1) / kHeat.size();
    entries.push_back({kHeat[step].fill, formatted("\u2264 {} ms", format_ms(most_ms))});
  }
  if (std::ranges::any_of(profile_.layers, [](const Layer& layer) { return !layer.mean_ms; })) {
    entries.push_back({kUntimed.fill, "not timed"});
  }
  return entries;
}

std::vector<LegendEntry> Picture::edge_legend() const {
  std::set<std::string> types;
  for (const Edge& edge : profile_.edges) {
    const Tensor* const carried = tensor(edge);
    types.insert(carried == nullptr || precision_colour(carried->dtype) == kOtherEdge ? "other"
                                                                                      : carried->dtype);
  }
  std::vector<LegendEntry> entries;
  entries.reserve(types.size());
  for (const std::string& type : types) entries.push_back({precision_colour(type), type});
  return entries;
}

double Picture::heat(const Layer& layer) const {
  return slowest_ms_ > 0 ? std::clamp(layer.mean_ms.value_or(0) / slowest_ms_, 0.0, 1.0) : 0;
}

Paint Picture::paint(const Layer& layer) const {
  if (!layer.mean_ms) return kUntimed;
  return kHeat[std::min(kHeat.size() - 1, static_cast<std::size_t>(heat(layer) * kHeat.size()))];
}

std::string Picture::time(const Layer& layer) const {
  if (!layer.mean_ms) return {};
  return formatted("{}{} ms{}  {}", layer.basis == Basis::kEstimated ? "~" : "", format_ms(*layer.mean_ms),
                   layer.basis == Basis::kDerived ? "*" : "",
                   format_percent(profile_.share_of(*layer.mean_ms)));
}

// Null if its type is not the engine's own.
const Tensor* Picture::tensor(const Edge& edge) const {
  const LayerDetail& reader = profile_.layers[static_cast<std::size_t>(edge.to)].detail;
  const auto input = static_cast<std::size_t>(edge.input);
  return input < reader.inputs.size() && !reader.from_model ? &reader.inputs[input] : nullptr;
}

std::string_view Picture::colour(const Edge& edge) const {
  const Tensor* const carried = tensor(edge);
  return carried == nullptr ? kOtherEdge : precision_colour(carried->dtype);
}

std::string Picture::label(const Edge& edge) const {
  constexpr std::size_t kLongest = 48;
  const Tensor* const carried = tensor(edge);
  return carried == nullptr ? ""
                            : shortened_label(trim(shape_label(*carried) + " " + carried->dtype), kLongest);
}

std::string layer_facts(const Layer& layer) {
  std::vector<std::string> facts{layer.type, layer.precision};
  if (!layer.detail.outputs.empty()) facts.push_back(shape_label(layer.detail.outputs.front()));
  if (layer.device != Device::kGpu) facts.push_back("on the " + to_upper(name_of(layer.device)));
  std::erase(facts, "");
  constexpr std::size_t kLongest = 56;
  return shortened_label(join(facts, ", "), kLongest);
}

std::string shortened_label(std::string_view name, std::size_t characters) {
  // XML forbids the last two code points of the basic plane.
  std::string text = replace_all(replace_all(printable(name), "\xEF\xBF\xBE", "?"), "\xEF\xBF\xBF", "?");
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80U) starts.push_back(at);
  }
  if (starts.size() <= characters) return text;
  const std::size_t tail = (characters - 1) / 2;
  return text.substr(0, starts[characters - 1 - tail]) + "\u2026" + text.substr(starts[starts.size() - tail]);
}

}  // namespace layerscope
