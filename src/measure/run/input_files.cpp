#include "measure/run/input_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/run/receipt.hpp"

namespace layerscope {
namespace {

namespace fs = std::filesystem;

// python/layerscope/driver/images.py says what they do.
constexpr std::string_view kPresets = "imagenet yolo unit raw", kResizings = "stretch crop letterbox";
constexpr std::size_t kMostFiles = 200'000;

std::string kind_of_file(const fs::path& path) {
  std::string suffix = to_lower(path.extension().string());
  if (is_one_of(suffix, ".jpg .jpeg .png .bmp .webp .tif .tiff .ppm .pgm .gif")) return "images";
  return is_one_of(suffix, ".npy .npz") ? "arrays" : suffix;
}

// Beside the samples there may be notes, or a file of labels for each image.
std::string commonest_kind(const std::vector<std::string>& names, bool any_will_do) {
  std::map<std::string, std::size_t> weights;
  for (const std::string& name : names) {
    const std::string kind = kind_of_file(name);
    if (any_will_do || is_one_of(kind, "images arrays"))
      weights[kind] += kind == "images" ? 4 : kind == ".txt" ? 1 : 2;
  }
  return weights.empty()
             ? "none"
             : std::ranges::max_element(weights, {}, [](const auto& one) { return one.second; })->first;
}

// The first samples calibrate, so with a folder for each class, all the folders must advance together.
void interleave(std::vector<std::string>& names) {
  const auto folder_of = [](const std::string& name) { return name.substr(0, name.rfind('/') + 1); };
  std::map<std::string, double> sizes, taken;
  for (const std::string& name : names) ++sizes[folder_of(name)];
  std::vector<std::pair<double, std::string>> placed;
  for (const std::string& name : names)
    placed.emplace_back(taken[folder_of(name)]++ / sizes[folder_of(name)], name);
  std::ranges::sort(placed);
  std::ranges::transform(placed, names.begin(), [](auto& one) { return std::move(one.second); });
}

void add_folder(const fs::path& folder, const RunRequest& request, bool has_function, FileSet& set) {
  std::vector<std::string> names = names_under(folder, request.output);
  const std::string kind = commonest_kind(names, has_function);
  std::erase_if(names, [&](const std::string& name) { return kind_of_file(name) != kind; });
  if (names.empty()) {
    throw Error(folder.string(), "", "it holds no images and no .npy or .npz files",
                "To read other files, give --preprocess FILE.py:FUNCTION");
  }
  set.kind = kind;
  set.names = names;
  interleave(set.names);
  for (const std::string& name : set.names) {
    set.paths.push_back((folder / name).string());
    set.ranks.push_back(std::ranges::lower_bound(names, name) - names.begin());
  }
}

void add_set(FileSet more, std::vector<FileSet>& sets) {
  const auto same = std::ranges::find_if(
      sets, [&](const FileSet& set) { return set.input == more.input && set.kind == more.kind; });
  if (same == sets.end()) return sets.push_back(std::move(more));
  // The folders may have the same names in them, so their files go by their whole paths.
  if (same->names.front() != same->paths.front()) same->names = same->paths;
  for (const std::int64_t rank : more.ranks) same->ranks.push_back(std::ssize(same->paths) + rank);
  extend(same->paths, more.paths);
  extend(same->names, more.paths);
}

void check_preprocessing(const Preprocessing& asked, bool has_function, const std::vector<FileSet>& sets) {
  const auto images = std::ranges::find(sets, "images", &FileSet::kind);
  if (!asked.method.empty() && !has_function && !is_one_of(asked.method, kPresets)) {
    throw Error(formatted("--preprocess: {} is none of {}, nor FILE.py:FUNCTION.", quoted_name(asked.method),
                          replace_all(std::string(kPresets), " ", ", ")));
  }
  if (images != sets.end() && asked.method.empty()) {
    throw Error(
        "only you know how the model wants its images. Add --preprocess imagenet, yolo, unit (values from 0 "
        "to 1), "
        "raw (0 to 255) or FILE.py:FUNCTION.");
  }
  if (!asked.method.empty() && (has_function ? sets.empty() : images == sets.end()))
    throw Error(formatted("--preprocess needs a folder{} in --inputs.", has_function ? "" : " of images"));
  const bool has_steps =
      !asked.resize.empty() || !asked.mean.empty() || !asked.deviation.empty() || asked.bgr;
  if (has_steps && images == sets.end())
    throw Error(
        "--resize, --mean, --std and --bgr go with a folder of images, and a preset in --preprocess.");
  if (!asked.resize.empty() && !is_one_of(asked.resize, kResizings))
    throw Error(formatted("--resize: {} is none of stretch, crop, letterbox.", quoted_name(asked.resize)));
  if (std::ranges::any_of(asked.deviation, [](double one) { return !(one > 0); }))
    throw Error("--std must be above 0.");
  const auto is_in_bytes = [](double one) { return one > 2; };
  if (asked.method != "raw" &&
      (std::ranges::any_of(asked.mean, is_in_bytes) || std::ranges::any_of(asked.deviation, is_in_bytes)))
    throw Error("--mean and --std seem to be for values from 0 to 255. That is --preprocess raw.");
}

}  // namespace

std::vector<std::string> names_under(const fs::path& folder, const std::string& output) {
  std::vector<std::string> names;
  std::error_code error, ignored;
  std::set<fs::path> seen{fs::canonical(folder, ignored), fs::canonical(output, ignored)};
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    const bool is_hidden = name.starts_with('.') || name == "__MACOSX" || name == "__pycache__";
    if (!entry->is_directory(ignored)) {
      if (!is_hidden) names.push_back(entry->path().lexically_relative(folder).string());
    } else if (is_hidden || Receipt::is_in(entry->path()) ||
               !seen.insert(fs::canonical(entry->path(), ignored)).second) {
      entry.disable_recursion_pending();
    }
    if (names.size() > kMostFiles) {
      throw Error(folder.string(), "", formatted("it holds over {} files", format_count(kMostFiles)),
                  "Give a folder with a few thousand of them");
    }
  }
  if (error)
    throw Error(folder.string(), "", "it cannot be listed: " + error.message(), "Check its permissions");
  std::ranges::sort(names);
  return names;
}

std::string_view path_in(std::string_view text) {
  std::error_code ignored;
  while (!text.empty() && !fs::exists(text, ignored)) text = after(text, ":");
  return text;
}

std::optional<std::string> file_of_function(std::string_view flag, std::string_view text) {
  std::string path(text.substr(0, text.rfind(':')));
  if (!path.ends_with(".py")) return std::nullopt;
  if (path.size() + 1 >= text.size())
    throw Error(formatted("{}: name the function too, as in {}.", flag, quoted_name(path + ":FUNCTION")));
  if (std::error_code ignored; !fs::is_regular_file(path, ignored))
    throw Error(path, "", "no such file", formatted("Check the path given to {}", flag));
  return path;
}

void tell_of_users_code(std::string_view function) {
  write_stderr(formatted("{} is code, and runs as you, with all of your rights.\n", printable(function)));
}

std::vector<std::string> array_paths(const std::vector<std::string>& texts) {
  std::vector<std::string> paths;
  for (const std::string& text : texts) {
    if (std::error_code ignored; !fs::is_regular_file(paths.emplace_back(path_in(text)), ignored))
      throw Error(text, "", "no such file",
                  "Give a .npy or .npz file, or Polygraphy's JSON, as FILE or NAME:FILE");
  }
  return paths;
}

InputFiles find_input_files(const RunRequest& request) {
  const bool has_function = file_of_function("--preprocess", request.preprocessing.method).has_value();
  InputFiles files;
  for (const std::string& text : request.input_files) {
    const std::string path(path_in(text));
    if (path.empty()) {
      throw Error(text, "", "no such file or folder",
                  "Give a folder, a .npy or .npz file or Polygraphy's JSON, as PATH or NAME:PATH");
    }
    FileSet set{path == text ? "" : text.substr(0, text.size() - path.size() - 1), kind_of_file(path)};
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      add_folder(path, request, has_function, set);
    } else if (set.kind == "images" || (has_function && !is_one_of(set.kind, "arrays .json"))) {
      set.paths = set.names = {path};
      set.ranks = {0};
    } else {
      files.arrays.push_back(text);
      continue;
    }
    if (has_function) set.kind = "function";
    add_set(std::move(set), files.sets);
  }
  check_preprocessing(request.preprocessing, has_function, files.sets);
  const bool is_interleaved = std::ranges::any_of(files.sets, &FileSet::is_interleaved);
  if (is_interleaved && !files.arrays.empty()) {
    throw Error(
        "files in several subfolders run in an order of their own, so no array can be paired with them. Put "
        "them in one "
        "folder, or have --preprocess FILE.py:FUNCTION return every input.");
  }
  return files;
}

void write_input_files(JsonWriter& json, const InputFiles& files, const Preprocessing& preprocessing) {
  json.field("array_files", files.arrays);
  json.objects("file_sets", files.sets, [&](const FileSet& set) {
    json.field("input", set.input);
    json.field("kind", set.kind);
    json.field("paths", set.paths);
    json.field("names", set.names);
    json.field("ranks", set.ranks);
  });
  json.key("preprocessing").begin_object();
  json.field("method", preprocessing.method);
  json.field("resize", preprocessing.resize);
  json.field("mean", preprocessing.mean);
  json.field("std", preprocessing.deviation);
  json.field("bgr", preprocessing.bgr);
  json.end_object();
}

}  // namespace layerscope
