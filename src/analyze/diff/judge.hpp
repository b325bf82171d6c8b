#pragma once

#include <vector>

#include "analyze/diff/outline.hpp"
#include "model/diff.hpp"
#include "model/profile.hpp"

// What the matched groups and their runs amount to.
namespace layerscope {

struct ComparedRun {
  const Profile& profile;
  const Outline& outline;
  const DiffRun& summary;
};

// Sets the group's noise, cause and detail from its first and last sides.
void explain_group(DiffGroup& group, const ComparedRun& before, const ComparedRun& after, bool timed);

// By the best measure that both runs have: a latency, the frame or the layer sum.
DiffGate measure_gate(const Profile& before, const Profile& after, const Diff& diff);

// The parts of a diff that need no matching.
std::vector<DiffRun> summarize_runs(const std::vector<const Profile*>& profiles);
// Fills the times by type and by precision, and the findings.
void tabulate_runs(const std::vector<const Profile*>& profiles, Diff& diff);
// Adds a warning for each difference that makes the runs hard to compare.
void warn_of_unlike_runs(const std::vector<const Profile*>& profiles, Diff& diff);

std::vector<SetupChange> find_setup_changes(const Profile& before, const Profile& after, const Diff& diff);

// Fills the gains, the losses and the advice. The groups' layers are those of these two profiles.
void find_quantization_changes(const std::vector<DiffGroup>& groups, const Profile& before,
                               const Profile& after, Diff& diff);

// Fills the runs' frames and the rows of their stages, if every run has them.
void compare_stages(const std::vector<const Profile*>& profiles, Diff& diff);

}  // namespace layerscope
