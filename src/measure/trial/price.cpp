#include "measure/trial/price.hpp"

#include <algorithm>
#include <unordered_set>

namespace layerscope {
namespace {

struct FindingTimes {
  double reformats_ms = 0;
  double layers_ms = 0, changed_ms = 0;  // of its other rows, and of those that hold a changed node
};

FindingTimes times_of(const Finding& finding, const Profile& profile, const std::vector<std::string>& nodes) {
  const std::unordered_set<std::string_view> changed(nodes.begin(), nodes.end());
  FindingTimes times;
  for (const RowId id : finding.rows()) {
    const Layer& row = profile.row(id);
    const double ms = row.mean_ms.value_or(0);
    const bool is_reformat = row.role == Role::kReformat;
    (is_reformat ? times.reformats_ms : times.layers_ms) += ms;
    const auto is_changed = [&](const std::string& node) { return changed.contains(node); };
    if (!is_reformat && std::ranges::any_of(row.sources, is_changed)) times.changed_ms += ms;
  }
  return times;
}

}  // namespace

void set_price(Proposal& proposal, const Profile& profile, PriceMultiples multiples) {
  Trial& trial = proposal.trial;
  double dearest_ms = 0, unsure_ms = 0;
  for (const Finding& finding : profile.findings) {
    if (!finding.at_stake_ms || std::ranges::count(proposal.pricing, finding.id) == 0) continue;
    const FindingTimes times = times_of(finding, profile, proposal.changed_nodes);
    // A reformat is no node's own, and goes with the layers that cause it.
    const double changed_share = times.layers_ms > 0 ? times.changed_ms / times.layers_ms : 0;
    const double share = proposal.gains_only_where_it_changes ? changed_share : 1;
    const double ms = share * *finding.at_stake_ms;
    if (ms <= 0) continue;
    trial.predicted_ms = trial.predicted_ms.value_or(0) + ms;
    if (proposal.is_sure_only_of_reformats) unsure_ms += std::max(0.0, ms - (share * times.reformats_ms));
    if (ms > dearest_ms) trial.finding = finding.id;
    dearest_ms = std::max(dearest_ms, ms);
  }
  if (const std::optional<double> price = trial.predicted_ms)
    trial.predicted_range = {multiples.least * (*price - unsure_ms), multiples.most * *price};
}

}  // namespace layerscope
