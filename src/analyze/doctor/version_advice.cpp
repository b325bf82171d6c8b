#include <array>
#include <charconv>

#include "analyze/doctor/advice.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {
namespace {

struct GpuSupport {
  int least_sm, most_sm;
  std::string_view advice;
};

// NVIDIA/TensorRT 2332, 2727, 3826 and 4359, and the support matrix.
constexpr auto kGpuSupport = std::to_array<GpuSupport>({
    {80, 87, "Ampere needs a build of TensorRT for CUDA 11 or later: use 8.4 or later."},
    {89, 90, "Ada and Hopper need TensorRT 8.5 or later."},
    {100, 129, "Blackwell needs TensorRT 10.8 or later, built for CUDA 12.8 or later."},
});

// Gives the compute capability as major * 10 + minor, or 0 if the log does not say.
int sm_of(const Verdict& verdict) {
  const std::string hex = verdict.value("sm_hex");
  unsigned packed = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), packed, 16);
  if (packed > 0 && packed <= 0xFFFFU) return static_cast<int>((packed >> 8U) * 10 + (packed & 0xFFU));
  const std::int64_t sm =
      parse_integer(verdict.value("sm") + replace_all(verdict.value("capability"), ".", "")).value_or(0);
  return sm > 0 && sm < 1'000 ? static_cast<int>(sm) : 0;
}

void advise_on_gpu(const Verdict& verdict, Finding& finding) {
  const int sm = sm_of(verdict);
  if (sm == 0) return;
  finding.message += formatted(" The GPU has compute capability {}.{}.", sm / 10, sm % 10);
  if (verdict.details.contains("supported")) return;
  if (const auto last = tensorrt::last_release_for(formatted("{}.{}", sm / 10, sm % 10)))
    finding.fix = formatted("TensorRT {} is the last release for this GPU: use that one.", last->text());
  for (const GpuSupport& row : kGpuSupport) {
    if (sm >= row.least_sm && sm <= row.most_sm) finding.fix = row.advice;
  }
}

void advise_on_library(const Verdict& verdict, Finding& finding) {
  for (const std::string& library : verdict.values("library")) {
    const std::string_view major = before(after(library, ".so."), ".");
    if (!all_digits(major) || major.size() > 2) continue;
    const bool tensorrt = contains(library, "libnvinfer") || contains(library, "libnvonnx") ||
                          contains(library, "libnvparsers");
    if (!tensorrt && !contains(library, "libcudnn") && !contains(library, "libcudart")) continue;
    const std::string_view other = contains(library, "libcudnn") ? "cuDNN" : "CUDA";
    finding.message += formatted(" That name asks for {} {}, and no other major version will do.",
                                 tensorrt ? "TensorRT" : other, major);
    return;
  }
}

void replace_fix(const std::vector<std::string>& sentences, Finding& finding) {
  const std::string fix(trim(join(sentences, " ")));
  if (!fix.empty()) finding.fix = fix;
}

}  // namespace

void add_version_advice(const Verdict& verdict, Finding& finding) {
  std::vector<std::string> sentences;
  if (verdict.topic == "unsupported-gpu") {
    advise_on_gpu(verdict, finding);
  } else if (verdict.topic == "missing-library") {
    advise_on_library(verdict, finding);
  } else if (verdict.topic == "unknown-option") {
    for (const std::string& option : verdict.values("option")) sentences.push_back(advice_on_option(option));
  } else if (verdict.topic == "removed-api") {
    const std::vector<std::string>& names = verdict.values("name");
    for (const tensorrt::Change& change : tensorrt::changes()) {
      if (!is_among(names, change.name)) continue;
      sentences.push_back(formatted("In place of {}, use {}.", change.name, change.instead));
    }
  } else if (const auto bytes = parse_number(verdict.value("bytes"))) {
    finding.message += formatted(" One request was for {}.", format_bytes(*bytes));
  }
  replace_fix(sentences, finding);
}

}  // namespace layerscope
