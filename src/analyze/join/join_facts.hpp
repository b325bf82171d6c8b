#pragma once

#include <string_view>
#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// Merges what the files say about the run and its latency. Throws where they contradict each other.
RunDescription join_facts(const std::vector<Evidence>& files);
// Latency files hold no layer names, so only the sizes of the times can show that they are another run's.
// Throws if they must be, and gives a warning if they may be.
std::optional<std::string> check_latency_fits(const std::vector<Evidence>& files, const Breakdown& profile);

[[noreturn]] void refuse_different_runs(const Evidence& one, const Evidence& other, std::string_view reason);

}  // namespace layerscope
