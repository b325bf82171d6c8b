#include "measure/trial/price.hpp"

#include <algorithm>
#include <unordered_set>

namespace layerscope {
namespace {

// Of the time of the finding's rows. A reformat is no node's own, and goes with the layers that cause it.
double share_of_nodes(const Finding& finding, const Profile& profile, const std::vector<std::string>& nodes) {
  const std::unordered_set<std::string_view> changed(nodes.begin(), nodes.end());
  double own_ms = 0, all_ms = 0;
  for (const RowId id : finding.counted.empty() ? as_rows(finding.layers) : finding.counted) {
    const Layer& row = profile.row(id);
    if (row.role == Role::kReformat) continue;
    all_ms += row.mean_ms.value_or(0);
    if (std::ranges::any_of(row.sources, [&](const std::string& node) { return changed.contains(node); }))
      own_ms += row.mean_ms.value_or(0);
  }
  return all_ms > 0 ? own_ms / all_ms : 0;
}

}  // namespace

void set_price(Proposal& proposal, const Profile& profile, GainRange multiples) {
  Trial& trial = proposal.trial;
  double dearest_ms = 0;
  for (const Finding& finding : profile.findings) {
    if (!finding.at_stake_ms || std::ranges::count(proposal.pricing, finding.id) == 0) continue;
    const double share =
        proposal.gains_only_where_it_changes ? share_of_nodes(finding, profile, proposal.changed_nodes) : 1;
    const double ms = share * *finding.at_stake_ms;
    if (ms <= 0) continue;
    trial.predicted_ms = trial.predicted_ms.value_or(0) + ms;
    if (ms > dearest_ms) trial.finding = finding.id;
    dearest_ms = std::max(dearest_ms, ms);
  }
  if (const std::optional<double> price = trial.predicted_ms)
    trial.predicted_range = {multiples.least_ms * *price, multiples.most_ms * *price};
}

}  // namespace layerscope
