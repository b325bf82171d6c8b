#include "present/export/exports.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "present/export/picture.hpp"

namespace layerscope {
namespace {

// These sizes are in pixels.
constexpr int kMargin = 20;
constexpr int kBoxWidth = 560;
constexpr int kBoxHeight = 38;
constexpr int kRowHeight = 52;
constexpr int kBarWidth = 120;
constexpr int kLaneWidth = 12;
constexpr int kTextLine = 20;
constexpr int kMostLanes = 24;  // beyond this, tensors share lanes
constexpr std::size_t kBoxCharacters = 74;

std::string xml_text(std::string_view text) {
  return replace_all(replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"),
                     "\"", "&quot;");
}

// The lane of each layer whose output skips rows, from 0 beside the boxes. It is held to the last reader.
std::map<int, int> assign_lanes(const std::vector<Edge>& edges) {
  std::map<int, int> last_readers;
  for (const Edge& edge : edges) {
    if (edge.to != edge.from + 1) last_readers[edge.from] = std::max(last_readers[edge.from], edge.to);
  }
  std::map<int, int> lanes;
  std::vector<int> held_until;
  for (const auto& [from, last] : last_readers) {
    auto lane = std::ranges::find_if(held_until, [row = from](int until) { return until <= row; });
    if (lane == held_until.end()) {
      lane =
          held_until.size() < kMostLanes ? held_until.insert(lane, 0) : std::ranges::min_element(held_until);
    }
    *lane = std::max(*lane, last);
    lanes[from] = static_cast<int>(lane - held_until.begin());
  }
  return lanes;
}

class SvgDrawing {
 public:
  explicit SvgDrawing(const Profile& profile)
      : profile_(profile), picture_(profile), lanes_(assign_lanes(profile.edges)) {
    int lane_count = 0;
    for (const auto& [from, lane] : lanes_) lane_count = std::max(lane_count, lane + 2);
    left_ = kMargin + lane_count * kLaneWidth;
  }

  std::string draw() {
    draw_heading();
    for (const Edge& edge : profile_.edges) draw_edge(edge);
    for (int id = 0; id < static_cast<int>(profile_.layers.size()); ++id) draw_layer(id);
    const int width = left_ + kBoxWidth + kBarWidth + 2 * kMargin;
    const int height = row_top(static_cast<int>(profile_.layers.size())) + kMargin;
    return formatted(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
        "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n"
        "<title>{2}</title>\n"
        "<style>.name{{font-family:Menlo,Consolas,monospace}} "
        ":target>.box{{stroke:#0969da;stroke-width:3}}</style>\n"
        "<rect width=\"{0}\" height=\"{1}\" fill=\"#ffffff\"/>\n{3}</svg>\n",
        width, height, xml_text(picture_.title()), body_);
  }

 private:
  [[nodiscard]] int row_top(int id) const { return top_ + id * kRowHeight; }
  [[nodiscard]] const Layer& layer(int id) const { return profile_.layers[static_cast<std::size_t>(id)]; }

  void draw_heading() {
    top_ += kMargin + kTextLine / 2;
    body_ += formatted("<text x=\"{}\" y=\"{}\" font-size=\"18\" font-weight=\"bold\">{}</text>\n", kMargin,
                       top_, xml_text(picture_.title()));
    body_ += "<g id=\"legend\">\n";
    draw_legend("Time", picture_.heat_legend(), 12);
    draw_legend("Tensors", picture_.edge_legend(), 3);
    top_ += kTextLine;
    body_ += formatted("<text x=\"{}\" y=\"{}\" fill=\"#57606a\">{}</text>\n</g>\n", kMargin, top_,
                       xml_text(picture_.note()));
    draw_slowest();
    top_ += kMargin;
  }

  void draw_legend(std::string_view title, const std::vector<LegendEntry>& entries, int thickness) {
    if (entries.empty()) return;
    constexpr int kTitleWidth = 60;
    const int step = std::min(112, (kBoxWidth + kBarWidth - kTitleWidth) / static_cast<int>(entries.size()));
    top_ += kTextLine + 2;
    body_ += formatted("<text x=\"{}\" y=\"{}\" font-weight=\"bold\">{}</text>", kMargin, top_, title);
    for (int x = kMargin + kTitleWidth; const LegendEntry& entry : entries) {
      body_ += formatted(
          R"(<rect x="{}" y="{}" width="18" height="{}" fill="{}" stroke="#8c959f" stroke-width="0.5"/><text x="{}" y="{}">{}</text>)",
          x, top_ - 4 - thickness / 2, thickness, entry.colour, x + 23, top_, xml_text(entry.label));
      x += step;
    }
    body_ += "\n";
  }

  // Links, since the slowest of thousands of layers cannot be found by scrolling.
  void draw_slowest() {
    constexpr std::size_t kListed = 5;
    if (profile_.layers.size() <= 2 * kListed || !profile_.total_ms) return;
    std::vector<int> ids(profile_.layers.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::stable_sort(ids, [&](int a, int b) { return layer(a).mean_ms > layer(b).mean_ms; });
    ids.resize(kListed);
    top_ += kTextLine + 6;
    body_ += formatted("<text x=\"{}\" y=\"{}\" font-weight=\"bold\">Slowest</text>\n", kMargin, top_);
    for (const int id : ids) {
      body_ += formatted(
          R"(<a href="#layer-{0}"><text x="{1}" y="{2}" text-anchor="end" xml:space="preserve">{3}</text><text class="name" x="{4}" y="{2}" fill="#0969da">{5}</text></a>)"
          "\n",
          id, kMargin + 165, top_, picture_.time(layer(id)), kMargin + 177,
          xml_text(shortened_label(layer(id).name, kBoxCharacters - 6)));
      top_ += kTextLine - 3;
    }
    top_ -= kTextLine / 2;
  }

  void draw_edge(const Edge& edge) {
    std::string line;
    std::string head;
    if (edge.to == edge.from + 1) {
      const int x = left_ + 40;
      line = formatted("M{} {}V{}", x, row_top(edge.from) + kBoxHeight, row_top(edge.to) - 5);
      head = formatted("M{} {}l-4 -7h8z", x, row_top(edge.to));
    } else {
      const int x = left_ - (lanes_.at(edge.from) + 2) * kLaneWidth + 4;
      const int arrival = row_top(edge.to) + kBoxHeight / 3;
      line = formatted("M{} {}H{}q-6 0 -6 6V{}q0 6 6 6H{}", left_, row_top(edge.from) + 2 * kBoxHeight / 3,
                       x + 6, arrival - 6, left_ - 5);
      head = formatted("M{} {}l-7 -4v8z", left_, arrival);
    }
    body_ += formatted(
        R"(<g class="edge"><title>{0}</title><path d="{1}" fill="none" stroke="{2}" stroke-width="2"/><path d="{3}" fill="{2}"/></g>)"
        "\n",
        xml_text(picture_.label(edge)), line, picture_.colour(edge), head);
  }

  void draw_layer(int id) {
    constexpr std::size_t kLongestTooltip = 1000;
    const Layer& drawn = layer(id);
    const Paint paint = picture_.paint(drawn);
    body_ += formatted(
        R"svg(<g class="layer" id="layer-{}" transform="translate({} {})" fill="{}"><title>{}</title>)svg",
        id, left_, row_top(id), paint.text, xml_text(shortened_label(drawn.name, kLongestTooltip)));
    body_ += formatted(R"(<rect class="box" width="{}" height="{}" rx="{}" fill="{}" stroke="#57606a"{}/>)",
                       kBoxWidth, kBoxHeight, 5, paint.fill,
                       drawn.role == Role::kReformat ? R"( stroke-dasharray="5 3")" : "");
    body_ +=
        formatted(R"(<text class="name" x="10" y="16">{}</text><text x="10" y="31" font-size="11">{}</text>)",
                  xml_text(shortened_label(drawn.name, kBoxCharacters)), xml_text(layer_facts(drawn)));
    if (drawn.mean_ms) {
      body_ += formatted(
          R"(<text x="{}" y="31" text-anchor="end" font-weight="bold" xml:space="preserve">{}</text><rect x="{}" y="13" width="{:.1f}" height="12" fill="#57606a"/>)",
          kBoxWidth - 10, picture_.time(drawn), kBoxWidth + 8, picture_.heat(drawn) * kBarWidth);
    }
    body_ += "</g>\n";
  }

  const Profile& profile_;
  const Picture picture_;
  const std::map<int, int> lanes_;
  int left_ = 0, top_ = 0;  // of the first box, once the heading is drawn
  std::string body_;
};

}  // namespace

std::string graph_svg(const Profile& profile) { return SvgDrawing(profile).draw(); }

}  // namespace layerscope
