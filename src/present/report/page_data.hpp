#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.hpp"
#include "model/profile.hpp"
#include "model/report.hpp"

// The parts of the page's data, a file each. Each function writes members into an object that is open.
namespace layerscope {

// "mean_ms", "share" of the layers' sum, and "basis". The page divides nothing itself.
void write_timed_share(JsonWriter& json, const Profile& profile, std::optional<double> mean_ms, Basis basis);
// "layers", and as [[layer, step], …] the "steps" among them.
void write_row_ids(JsonWriter& json, const std::vector<RowId>& rows);

void write_report_groups(JsonWriter& json, const Profile& profile, const Report& report);
void write_report_modules(JsonWriter& json, const Profile& profile, const Report& report);
void write_folds(JsonWriter& json, const Profile& profile, const Report& report);
void write_regions(JsonWriter& json, const Profile& profile, const Report& report);
void write_timeline(JsonWriter& json, const TraceSummary& trace, const std::vector<Layer>& layers,
                    const Timeline& timeline);

// No two are alike, even of one model on two GPUs.
std::vector<std::string> engine_titles(const Profile& profile);

// For each module, what rows give to it and to none of its children.
std::vector<std::vector<GroupPart>> own_parts(const std::vector<Module>& modules);

}  // namespace layerscope
