#include "analyze/diff/diff.hpp"
#include "analyze/report/build_report.hpp"
#include "api/api.hpp"
#include "base/error.hpp"
#include "base/output.hpp"
#include "present/diff_views.hpp"
#include "present/profile_views.hpp"
#include "present/report/report_views.hpp"

namespace layerscope {
namespace {

void write_comparison(JsonWriter& json, const Profile& baseline, const Profile& profile) {
  const Diff diff = diff_profiles(baseline, profile);
  if (!diff.timed)
    throw Error(
        "A report's baseline needs layer times on both sides. `layerscope diff` compares runs without them.");
  json.begin_object();
  write_diff(json, diff);
  write_waterfalls(json, build_waterfalls(diff));
  json.end_object();
}

}  // namespace

std::string report_html(const Profile& profile, const Profile* baseline) {
  JsonWriter json;
  json.begin_object();
  json.key("profile").begin_object();
  write_profile(json, profile);
  json.end_object();
  json.key("diff");
  baseline != nullptr ? write_comparison(json, *baseline, profile) : json.null();
  write_report(json, profile, build_report(profile));
  json.end_object();
  return report_page(json.take());
}

std::size_t save_report(const Profile& profile, const Profile* baseline, const std::string& path) {
  refuse_overwriting(path, profile.input_paths());
  if (baseline != nullptr) refuse_overwriting(path, baseline->input_paths());
  const std::string page = report_html(profile, baseline);
  write_file(path, page);
  return page.size();
}

}  // namespace layerscope
