// Nsight Systems' own format (.nsys-rep, .qdrep) is private, so `nsys export` turns it into SQLite.

#include <filesystem>
#include <fstream>
#include <optional>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"
#include "base/temp_file.hpp"
#include "read/format.hpp"
#include "read/sqlite/database.hpp"
#include "read/sqlite/nsys_sqlite.hpp"

namespace layerscope {
namespace {

namespace fs = std::filesystem;

std::string last_line_of(const std::string& path) {
  std::ifstream file(path);
  std::string last = "no message";
  for (std::string line; std::getline(file, line);) {
    if (!trim(line).empty()) last = trim(line).substr(0, 300);
  }
  return printable(last);
}

// The export that `nsys stats` or `nsys export` leaves beside a report, if it is not out of date.
std::optional<std::string> export_beside(const std::string& report) {
  const fs::path database = fs::path(report).replace_extension(".sqlite");
  std::error_code missing;
  std::error_code unknown;
  const bool current = fs::last_write_time(database, missing) >= fs::last_write_time(report, unknown);
  if (missing || unknown || !current || database == report) return std::nullopt;
  return database.string();
}

bool recognise_nsys_report(const Input& input) {
  if (input.head().starts_with("NVIDIA Tegra Profiler Report")) return true;
  // NVIDIA documents no signature, so the name counts too.
  return !is_sqlite(input) && (input.name().ends_with(".nsys-rep") || input.name().ends_with(".qdrep"));
}

void read_nsys_report(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const ScratchFolder folder;
  if (folder.path().empty())
    input.fail("", "no temporary folder could be made for its export",
               "Set TMPDIR to a folder that can be written");
  const std::string log = folder.path() + "/log";
  const std::string database = folder.path() + "/trace.sqlite";
  // nsys goes by the extension, which a temporary copy or a renamed file lacks.
  const std::string report =
      folder.path() + (input.name().ends_with(".qdrep") ? "/trace.qdrep" : "/trace.nsys-rep");
  std::error_code ignored;
  fs::create_symlink(fs::absolute(input.plain_path()), report, ignored);
  const ProcessEnd end = run_process(
      {.command = {"nsys", "export", "--type", "sqlite", "--output", database, report}, .log_path = log});

  if (end.succeeded() && fs::exists(database, ignored)) {
    read_nsys_database(input, database, evidence);
  } else if (const auto beside = export_beside(input.name())) {
    input.warn(
        formatted("nsys could not export it, so its earlier export {} was read.", quoted_name(*beside)));
    read_nsys_database(input, *beside, evidence);
  } else {
    const std::string command = "nsys export --type sqlite " + shell_quote(input.name());
    if (end.kind == ProcessEnd::Kind::kNotStarted) {
      input.fail("", "only Nsight Systems can read this report, and nsys is not on PATH",
                 "Where it is installed, run `" + command + "` and give the .sqlite file");
    }
    input.fail("", formatted("nsys export failed ({})", last_line_of(log)),
               "Run `" + command + "` with an nsys at least as new as the one that recorded it");
  }
}

}  // namespace

const Format kNsysReport{"nsys-rep", recognise_nsys_report, read_nsys_report};

}  // namespace layerscope
