#include "measure/load/load_steps.hpp"

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "measure/record/injection.hpp"

namespace layerscope {
namespace {

Spread latencies_in(Json answer) {
  std::vector<double> samples;
  for (const Json ms : answer["latencies_ms"].elements()) samples.push_back(ms.number().value_or(0));
  return spread_of(std::move(samples));
}

struct InputsRequest {
  using Answer = DeclaredInputs;
  static constexpr std::string_view kStep = "inputs";

  void write(JsonWriter& /*json*/) const {}
  static Answer read(Json answer) {
    Answer inputs;
    for (const Json row : answer.elements())
      inputs.push_back({row["name"].text(), sizes_in(row["shape"]), sizes_in(row["least"])});
    return inputs;
  }
};

struct StreamsRequest {
  using Answer = std::vector<LoadPoint>;
  static constexpr std::string_view kStep = "under_load";
  std::vector<int> streams;
  std::string library;

  void write(JsonWriter& json) const {
    json.field("streams", streams);
    json.field("library", library);
  }
  static Answer read(Json answer) {
    Answer points;
    for (const Json row : answer.elements()) {
      LoadPoint& point = points.emplace_back(LoadPoint{.streams = row["streams"].integer()});
      for (const auto& [name, member] : kLoadFigures) point.*member = row[name].number();
      const Spread latency = latencies_in(row);
      point.p50_ms = latency.median;
      point.p99_ms = latency.p99;
      point.memory_is_derived = row["counted_bytes"].exists() && !row["process_bytes"].exists();
      point.memory_bytes = row[point.memory_is_derived ? "counted_bytes" : "process_bytes"].number();
      point.lacks_memory = row["lacks_memory"].truth();
      if (point.lacks_memory) point.note = kDoesNotFit;
      if (point.enqueue_ms && point.throughput)
        point.launch_share =
            *point.enqueue_ms * *point.throughput / 1000 / static_cast<double>(point.streams.value_or(1));
    }
    return points;
  }
};

struct StepsRequest {
  using Answer = Spread;
  static constexpr std::string_view kStep = "generate";
  std::vector<InputShapes> steps;
  std::vector<std::string> cache;

  void write(JsonWriter& json) const {
    json.objects("steps", steps, [&](const InputShapes& shapes) {
      for (const auto& [name, shape] : shapes) json.field(name, shape);
    });
    json.field("cache", cache);
  }
  static Answer read(Json answer) { return latencies_in(answer); }
};

}  // namespace

DeclaredInputs inputs_of(const SourceGraph& model) {
  DeclaredInputs inputs;
  for (const int id : model.inputs) {
    if (const SourceTensor& tensor = model.tensors[id]; tensor.shape)
      inputs.push_back({tensor.name, *tensor.shape});
  }
  return inputs;
}

DeclaredInputs inputs_of(Candidate& engine) { return engine.ask(InputsRequest{}); }

std::vector<LoadPoint> measure_streams(Candidate& engine, const std::vector<int>& streams) {
  Injection unpacked;
  const std::string library = unpack_library(engine.files().path(), unpacked);
  if (!unpacked.problem.empty()) throw Error(unpacked.problem);
  std::vector<LoadPoint> points = engine.ask(StreamsRequest{streams, library});
  for (LoadPoint& point : points) {
    point.batch = engine.job().batch;
    point.items_per_inference = engine.job().batch.value_or(1);
  }
  return points;
}

LoadPoint measure_steps(Candidate& engine, const std::vector<InputShapes>& steps,
                        const std::vector<std::string>& cache) {
  const Spread latency = engine.ask(StepsRequest{steps, cache});
  return {.throughput = 1000 / latency.mean.value_or(1), .p50_ms = latency.median, .p99_ms = latency.p99};
}

}  // namespace layerscope
