#include <array>
#include "model/trace_summary.hpp"
#include "present/json_sections.hpp"
#include "present/profile_views.hpp"

namespace layerscope {
namespace {

void write_ledger(JsonWriter& json, const std::optional<Ledger>& ledger) {
  if (!json.begin_object_if("ledger", ledger.has_value())) return;
  json.field("wall_ms", ledger->wall_ms);
  json.field("kernels_ms", ledger->kernels_ms);
  json.field("copies_ms", ledger->copies_ms);
  json.field("operators_ms", ledger->operators_ms);
  json.field("other_work_ms", ledger->other_work_ms);
  json.field("launch_ms", ledger->launch_ms);
  json.field("gaps_ms", ledger->gaps_ms);
  json.field("sync_ms", ledger->sync_ms);
  json.field("host_ms", ledger->host_ms);
  json.end_object();
}

void write_copy_cost(JsonWriter& json, std::string_view key, const CopyCost& cost) {
  json.key(key).begin_object();
  json.field("calls", cost.calls);
  json.field("bytes", cost.bytes);
  json.field("mean_ms", cost.mean_ms);
  json.end_object();
}

void write_timing(JsonWriter& json, const TraceSummary& trace, const EngineTiming& timing) {
  json.field("engine", timing.engine);
  json.field("inferences", timing.inferences);
  json.field("evidence", timing.evidence);
  json.field("cuda_graph", timing.graph);
  write_spread(json, "latency", timing.latency);
  write_spread(json, "gpu", timing.gpu);
  write_spread(json, "enqueue", timing.enqueue);
  write_untraced(json, timing.untraced);
  write_ledger(json, timing.ledger);
  json.key("copies").begin_object();
  write_copy_cost(json, "to_device", timing.to_device);
  write_copy_cost(json, "to_host", timing.to_host);
  write_copy_cost(json, "pageable", timing.pageable);
  write_copy_cost(json, "synchronous", timing.synchronous);
  write_copy_cost(json, "outside_layers", timing.unattributed);
  json.end_object();
  json.objects("slowest", timing.slowest, [&](const SlowInference& slow) {
    static constexpr auto kCauses =
        std::to_array<std::string_view>({"", "layer", "gap", "idle", "kernels", "copies", "other_work"});
    json.field("start_ms", to_ms(trace.inferences[static_cast<std::size_t>(slow.inference)].start));
    json.field("latency_ms", slow.latency_ms);
    json.field("excess_ms", slow.excess_ms);
    json.field_or_null("cause", kCauses.at(static_cast<std::size_t>(slow.cause)));
    json.field("layer", slow.layer != kNoId ? std::optional(slow.layer) : std::nullopt);
    json.field("cause_ms", slow.cause != SlowCause::kUnknown ? std::optional(slow.cause_ms) : std::nullopt);
  });
}

}  // namespace

void write_untraced(JsonWriter& json, const std::optional<Untraced>& untraced) {
  if (!json.begin_object_if("untraced", untraced.has_value())) return;
  json.field("inferences", untraced->inferences);
  write_spread(json, "enqueue", untraced->enqueue);
  write_spread(json, "latency", untraced->latency);
  json.field("traced_latency_ms", untraced->traced_latency_ms);
  json.end_object();
}

void write_trace(JsonWriter& json, const Profile& profile) {
  if (!json.begin_object_if("trace", profile.trace != nullptr)) return;
  const TraceSummary& trace = *profile.trace;
  json.field_or_null("phase", trace.events ? name_of(trace.phase) : "");
  json.objects("phases", trace.phases, [&](const Phase& phase) {
    json.field("kind", name_of(phase.kind));
    json.field("start_ms", to_ms(phase.start));
    json.field("end_ms", to_ms(phase.end));
    json.field("inferences", phase.inferences);
    json.field("kernels", phase.kernels);
    json.field("kernel_ms", to_ms(phase.kernel_time));
    json.field("evidence", phase.evidence);
  });
  json.objects("kernels", trace.kernels, [&](const KernelTotal& kernel) {
    json.field("name", kernel.name);
    json.field("calls", kernel.calls);
    json.field("sum_ms", kernel.sum_ms);
    json.field("layers", kernel.layers);
    json.field_or_null("description", kernel.info.description);
    json.field_or_null("library", kernel.info.library);
    json.field_or_null("operation", kernel.info.operation);
    json.field_or_null("precision", kernel.info.precision);
    json.field("tensor_cores", kernel.info.tensor_cores);
    json.field_or_null("tile", kernel.info.tile);
  });
  json.objects("engines", trace.timings,
               [&](const EngineTiming& timing) { write_timing(json, trace, timing); });
  json.objects("shapes", trace.shapes, [&](const ShapeTiming& shape) {
    const auto if_told = [](double amount) { return amount > 0 ? std::optional(amount) : std::nullopt; };
    json.field("id", &shape - trace.shapes.data());
    json.field("engine", shape.engine);
    json.field("inferences", shape.inferences);
    json.field("blocks", if_told(shape.blocks));
    json.field("copied_bytes", if_told(shape.copied_bytes));
    json.field("total_ms", shape.total_ms);
    write_spread(json, "gpu", shape.gpu);
    json.field("shown", shape.shown);
    json.field_or_null("phase", name_of(shape.step));
  });
  if (const std::optional<Overlap>& overlap = trace.overlap;
      json.begin_object_if("overlap", overlap.has_value()) && overlap) {
    json.field("streams", overlap->streams);
    json.field("throughput", overlap->per_second);
    json.field("includes_profiler", overlap->is_rate_traced);
    json.field("share", overlap->share);
    json.field("slowdown", overlap->slowdown);
    json.objects("layers", overlap->layers, [&](const Overlap::Slowed& slowed) {
      json.field("layer", slowed.layer);
      json.field("alone_ms", slowed.alone_ms);
      json.field("beside_ms", slowed.beside_ms);
    });
    json.end_object();
  }
  json.field("untraced_inferences", trace.untraced_inferences);
  write_tensorrt_use(json, trace.tensorrt);
  json.end_object();
}

}  // namespace layerscope
