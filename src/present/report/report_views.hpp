#pragma once

#include <string>
#include <string_view>

#include "base/json_writer.hpp"
#include "model/profile.hpp"
#include "model/report.hpp"

// The report's data, and the page around it.
namespace layerscope {

// The whole offline page around its data.
std::string report_page(std::string_view json);

// The page's own data, whose types are in web/src/data. It is no public format: each page carries the
// code that reads it. Each function writes members into an object that the caller has opened.
void write_report(JsonWriter& json, const Profile& profile, const Report& report);
void write_waterfalls(JsonWriter& json, const Waterfalls& waterfalls);

}  // namespace layerscope
