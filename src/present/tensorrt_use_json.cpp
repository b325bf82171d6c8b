#include "present/json_sections.hpp"

namespace layerscope {

void write_tensorrt_use(JsonWriter& json, const TensorRtUse& use) {
  using Verdict = TensorRtUse::Verdict;
  json.field("tensorrt_share", use.share);
  json.key("tensorrt").begin_object();
  json.field("ran", use.verdict == Verdict::kCannotTell ? std::nullopt
                                                        : std::optional(use.verdict == Verdict::kYes));
  json.field_or_null("integration", name_of(use.integration));
  json.field("evidence", use.evidence);
  json.field("clock", use.on_host ? "host" : "gpu");
  json.field("engines", use.engines);
  json.field("inside_ms", use.inside_ms);
  json.field("outside_ms", use.outside_ms);
  json.objects("outside", use.outside, [&](const OutsideOperator& outside) {
    json.field("name", outside.name);
    json.field("mean_ms", outside.mean_ms);
    json.field("share", outside.share);
  });
  json.end_object();
}

}  // namespace layerscope
