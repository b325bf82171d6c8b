#include "read/doctor/deployed_files.hpp"

#include <array>

#include "base/strings.hpp"
#include "read/format.hpp"

namespace layerscope {
namespace {

struct Signature {
  std::string_view magic;
  FileKind kind;
};

constexpr std::string_view kExportFirst =
    "Export it to ONNX, then build an engine with `trtexec --onnx=MODEL.onnx --saveEngine=MODEL.engine`.";
constexpr std::string_view kDownloadAgain =
    "Download the file itself (the \"raw\" link), not the page about it.";
constexpr auto kSignatures = std::to_array<Signature>({
    {"version https://git-lfs",
     {"git-lfs-pointer", "a Git LFS pointer, a small text that stands for the real file",
      "Install Git LFS and fetch the real file."}},
    {"/annex/objects/",
     {"git-annex-pointer", "a git-annex pointer", "Fetch the real file with `git annex get`."}},
    {"<!doctype html", {"html", "a web page", kDownloadAgain}},
    {"<html", {"html", "a web page", kDownloadAgain}},
    {"PK\x03\x04",
     {"zip", "a zip archive, as PyTorch checkpoints, TorchScript and torch2trt modules are", kExportFirst}},
    {"\x80\x02", {"pickle", "a Python pickle, such as an old PyTorch checkpoint", kExportFirst}},
    {"\x80\x04", {"pickle", "a Python pickle", kExportFirst}},
    {"\x89HDF", {"hdf5", "an HDF5 file, such as a Keras model", kExportFirst}},
    {"\177ELF",
     {"elf", "a program or a shared library", "A plugin library goes to --plugins; give the engine itself."}},
});

constexpr FileKind kOnnxAsEngine{"onnx", "an ONNX model",
                                 "Build an engine from it. Renaming does not convert it."};
constexpr FileKind kUnknownAsEngine{
    "unknown", "a file with no engine's magic tag. It may be damaged, encrypted, or wrapped by another tool",
    "Rebuild it, or take the plain engine out of its wrapper."};
constexpr FileKind kUnknownAsModel{"unknown", "a file of some other kind, or a damaged one",
                                   "Export or copy it again."};

bool is_named_as_engine(std::string_view path) {
  return path.ends_with(".engine") || path.ends_with(".plan") || path.ends_with(".trt") ||
         path.ends_with(".trtmodel");
}

}  // namespace

const FileKind* other_kind_of(const Input& input) {
  static constexpr FileKind kEmpty{
      "empty", "an empty file", "The build or the copy that should have written it failed: look at its log."};
  if (input.head().empty()) return &kEmpty;
  for (const Signature& signature : kSignatures) {
    if (starts_with_nocase(trim(input.head()), signature.magic)) return &signature.kind;
  }
  return nullptr;
}

std::optional<WrongFile> as_wrong_file(const Input& input, bool named_by_config) {
  const bool is_onnx = !input.is_text() && kOnnxModel.recognise(input);
  const FileKind* const kind = other_kind_of(input);
  if (named_by_config || is_named_as_engine(input.name()))
    return WrongFile{kind != nullptr ? *kind : is_onnx ? kOnnxAsEngine : kUnknownAsEngine};
  if (input.name().ends_with(".onnx") && !is_onnx)
    return WrongFile{kind != nullptr ? *kind : kUnknownAsModel, true};
  if (kind != nullptr && kind->format == "git-lfs-pointer") return WrongFile{*kind};
  return std::nullopt;
}

}  // namespace layerscope
