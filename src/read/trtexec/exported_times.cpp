// --exportTimes: one record an inference.
#include <algorithm>

#include "base/format.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/layer_rows.hpp"

namespace layerscope {
namespace {

// Up to 8.4 the records include the warm-up, which ends at 200 ms unless the command said otherwise.
std::size_t count_warm_up(const std::vector<Json>& records) {
  constexpr double kDefaultWarmUpMs = 200;
  const auto timed = std::ranges::find_if(records, [&](const Json& record) {
    return record["startComputeMs"].number().value_or(kDefaultWarmUpMs) >= kDefaultWarmUpMs;
  });
  const auto count = static_cast<std::size_t>(timed - records.begin());
  return count * 2 < records.size() ? count : 0;
}

std::optional<double> enqueue_time(const Json& record) {
  if (!record["startEnqMs"].exists()) return std::nullopt;
  // 7.1 and 7.2 write the enqueue's bounds under the input copy's keys.
  const bool swapped = record["startInMs"].exists();
  const auto start = record[swapped ? "startInMs" : "startEnqMs"].number();
  const auto end = record[swapped ? "endInMs" : "endEnqMs"].number();
  return start && end ? std::optional(*end - *start) : std::nullopt;
}

bool is_exported_times(const Input& input) { return has_json_key(json_head(input), "computeMs"); }

void read_exported_times(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const JsonDocument document(input);
  const std::vector<Json> records = document.root().elements();
  if (records.empty())
    input.fail("", "it is not a list of inferences", "Give the whole file that --exportTimes wrote");
  Latency& latency = evidence.latency;
  for (const Json& record : records) {
    const std::string place = formatted("record {}", latency.gpu_samples_ms.size() + 1);
    const auto gpu_ms = record["computeMs"].number();
    if (!gpu_ms)
      input.fail(place, "it has no number for \"computeMs\"", "Export the file again with --exportTimes");
    latency.gpu_samples_ms.push_back(checked_time(input, place, *gpu_ms));
    if (const auto host_ms = record["latencyMs"].number())
      latency.host_samples_ms.push_back(checked_time(input, place, *host_ms));
  }
  const std::size_t warm_up = latency.warm_up_samples = count_warm_up(records);
  const auto spread = [&](auto time_of) {
    std::vector<double> samples;
    for (std::size_t i = warm_up; i < records.size(); ++i) {
      if (const std::optional<double> time = time_of(records[i])) samples.push_back(*time);
    }
    return spread_of(std::move(samples));
  };
  const auto either = [&](std::string_view key, std::string_view old_key) {
    return spread([&](const Json& record) { return record[record[key].exists() ? key : old_key].number(); });
  };
  latency.gpu = either("computeMs", "");
  latency.host = either("latencyMs", "");
  latency.h2d = either("h2dMs", "inMs");
  latency.d2h = either("d2hMs", "outMs");
  latency.enqueue = spread(enqueue_time);
  if (latency.gpu.stddev && latency.gpu.mean > 0.0)
    latency.gpu_variation = *latency.gpu.stddev / *latency.gpu.mean;
  if (warm_up > 0) {
    evidence.warnings.push_back(
        formatted("the first 200 ms ({}) were taken to be warm-up, and left out of the statistics",
                  counted(static_cast<std::int64_t>(warm_up), "record")));
  }
}

}  // namespace

const Format kExportedTimes{"trtexec-times", is_exported_times, read_exported_times};

}  // namespace layerscope
