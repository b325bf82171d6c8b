#include "present/text_sections.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

Cell verdict_cell(TensorRtUse::Verdict verdict) {
  if (verdict == TensorRtUse::Verdict::kYes) return {"Yes. ", Ink::kGreen};
  if (verdict == TensorRtUse::Verdict::kNo) return {"No. ", Ink::kRed};
  return {"Cannot tell. ", Ink::kYellow};
}

std::string time_inside_in_words(const TensorRtUse& use) {
  if (use.verdict != TensorRtUse::Verdict::kYes || !use.share) return {};
  std::string text = formatted("{} of the {} time is inside TensorRT", format_percent(*use.share),
                               use.on_host ? "operators' wall" : "kernel");
  if (use.engines) text += ", in " + counted(*use.engines, "engine");
  text += ".";
  constexpr double kNearlyAll = 0.99;
  if (use.inside_ms && *use.share < kNearlyAll) {
    text += formatted(" However fast the engines became, they could gain at most {} ms.",
                      format_ms(*use.inside_ms));
  }
  return text;
}

}  // namespace

void print_tensorrt_headline(Terminal& terminal, const TensorRtUse& use) {
  constexpr double kNearlyAll = 0.9;
  const bool ran = use.verdict == TensorRtUse::Verdict::kYes;
  if (ran && use.integration == Host::kUnknown && use.share.value_or(1) >= kNearlyAll) return;
  const std::string words = ran && use.share       ? time_inside_in_words(use)
                            : use.evidence.empty() ? ""
                                                   : use.evidence.front();
  const Cell verdict = verdict_cell(use.verdict);
  terminal.paragraph(verdict.text + words, 0, {"Did TensorRT run?", verdict.ink});
}

void print_tensorrt_use(Terminal& terminal, const TensorRtUse& use) {
  terminal.heading("Did TensorRT run?");
  terminal.paragraph(join(use.evidence, " "), 2, verdict_cell(use.verdict));
  terminal.paragraph(time_inside_in_words(use), 2);
  // With nothing inside, the layer table already lists what is outside.
  if (use.verdict != TensorRtUse::Verdict::kYes || use.outside.empty()) return;
  constexpr std::size_t kMostListed = 5;
  std::vector<std::vector<Cell>> rows;
  for (const OutsideOperator& outside : use.outside) {
    if (rows.size() == kMostListed) break;
    rows.push_back({{outside.mean_ms ? format_ms(*outside.mean_ms) : "-"},
                    {format_percent(outside.share)},
                    {outside.name}});
  }
  terminal.blank();
  terminal.table({{"ms"}, {"share"}, {"outside TensorRT", Column::Kind::kName}}, rows);
}

}  // namespace layerscope
