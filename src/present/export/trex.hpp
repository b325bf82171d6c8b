#pragma once

#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// The members of one layer in the user's layer information, each value as JSON.
using LayerMembers = std::map<std::string, std::string>;

// The files that TREx's EnginePlan takes, as (name, content). `originals` has an entry for each layer, or
// none at all: what Layerscope does not model, such as padding, is passed on from there.
std::vector<std::pair<std::string, std::string>> trex_files(const Profile& profile,
                                                            const std::vector<LayerMembers>& originals);

// Not every export has these. Its build.metadata.json holds the fingerprints of those that it has.
inline constexpr std::array<std::string_view, 2> kOptionalTrexFiles{"profile.json", "timing.json"};
std::string trex_fingerprint(std::string_view content);

}  // namespace layerscope
