#include "present/text_sections.hpp"

#include <array>

#include "base/format.hpp"

namespace layerscope {

void print_finding_title(Terminal& terminal, const Finding& finding) {
  static constexpr std::array kInks{Ink::kRed, Ink::kYellow, Ink::kBlue};
  std::string title = finding.id;
  if (finding.at_stake_ms) title += formatted(" (up to {} ms, estimated)", format_ms(*finding.at_stake_ms));
  terminal.paragraph(
      title, 2, {std::string(name_of(finding.severity)), kInks[static_cast<std::size_t>(finding.severity)]},
      Ink::kBold);
}

void print_findings(Terminal& terminal, const std::vector<Finding>& findings, std::size_t most_evidence) {
  for (const Finding& finding : findings) {
    if (&finding != findings.data()) terminal.blank();
    print_finding_title(terminal, finding);
    terminal.paragraph(finding.message, 4);
    for (std::size_t i = 0; i < finding.evidence.size() && i < most_evidence; ++i) {
      terminal.paragraph(finding.evidence[i], 4, {"-", Ink::kDim}, Ink::kDim);
    }
    terminal.paragraph(finding.fix, 4, {"Fix:", Ink::kGreen});
    if (!finding.command.empty()) terminal.verbatim(finding.command, 9, Ink::kGreen);
  }
}

}  // namespace layerscope
