#include "present/export/exports.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "present/export/picture.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kDotLine = 60;

// Inside quotes Graphviz still obeys backslashes and HTML entities.
std::string dot_text(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "&", "&amp;");
}

// Fused nodes are stacked.
std::string dot_label(const Picture& picture, const Layer& layer) {
  constexpr std::size_t kMostStacked = 6;
  std::vector<std::string_view> parts = split(layer.name, " + ");
  if (parts.size() > kMostStacked || layer.role == Role::kReformat) parts = {layer.name};
  std::vector<std::string> lines;
  for (const std::string_view part : parts) {
    lines.push_back((lines.empty() ? "" : "+ ") + dot_text(shortened_label(part, kDotLine)));
  }
  for (const std::string& line : {layer_facts(layer), picture.time(layer)}) {
    if (!line.empty()) lines.push_back(dot_text(line));
  }
  return join(lines, "\\n");
}

// An HTML-like label, made only of our own words.
std::string dot_legend(const Picture& picture) {
  std::string rows;
  for (const auto& [title, entries] :
       {std::pair("time", picture.heat_legend()), std::pair("tensor", picture.edge_legend())}) {
    for (const LegendEntry& entry : entries) {
      rows += formatted(R"(<tr><td bgcolor="{}" width="24"></td><td align="left">{} {}</td></tr>)",
                        entry.colour, title, entry.label);
    }
  }
  if (rows.empty()) return {};
  return formatted("  legend [shape=plaintext, style=\"\", label=<<table border=\"0\">{}</table>>];\n", rows);
}

}  // namespace

std::string graph_dot(const Profile& profile) {
  constexpr std::size_t kLongestTooltip = 1000;
  const Picture picture(profile);
  std::string dot = formatted(
      "digraph engine {{\n"
      "  graph [fontname=\"Helvetica\", labelloc=t, label=\"{}\\n{}\", ranksep=0.3];\n"
      "  node [fontname=\"Helvetica\", fontsize=11, shape=box, color=\"#57606a\"];\n"
      "  edge [fontname=\"Helvetica\", fontsize=9, penwidth=1.6];\n",
      dot_text(picture.title()), dot_text(picture.note()));
  dot += dot_legend(picture);
  for (std::size_t id = 0; id < profile.layers.size(); ++id) {
    const Layer& layer = profile.layers[id];
    const Paint paint = picture.paint(layer);
    dot += formatted(
        "  n{} [label=\"{}\", tooltip=\"{}\", style=\"rounded,filled{}\", fillcolor=\"{}\", "
        "fontcolor=\"{}\"];\n",
        id, dot_label(picture, layer), dot_text(shortened_label(layer.name, kLongestTooltip)),
        layer.role == Role::kReformat ? ",dashed" : "", paint.fill, paint.text);
  }
  for (const Edge& edge : profile.edges) {
    dot += formatted("  n{} -> n{} [label=\" {}\", color=\"{}\"];\n", edge.from, edge.to,
                     dot_text(picture.label(edge)), picture.colour(edge));
  }
  // With no tensors to go by, the layers are only stacked in order.
  for (std::size_t id = 1; profile.edges.empty() && id < profile.layers.size(); ++id) {
    dot += formatted("  n{} -> n{} [style=invis];\n", id - 1, id);
  }
  return dot + "}\n";
}

}  // namespace layerscope
