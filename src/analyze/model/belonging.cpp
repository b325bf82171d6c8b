#include "analyze/model/belonging.hpp"

#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope::onnx {

NameCount count_names(const std::vector<LayerMentions>& mentions) {
  NameCount count;
  for (const LayerMentions& layer : mentions) {
    for (const Mention& mention : layer.items) {
      if (mention.nodes != nullptr && mention.of != Mention::Of::kNumbered) ++count.known;
      // The compiler makes up names of its own, in no fixed form.
      const bool made_up =
          layer.compiled && !layer.listed && mention.text.find('/') == std::string_view::npos;
      if (mention.of == Mention::Of::kMissing && !made_up && count.missing++ == 0)
        count.first_missing = mention.text;
    }
  }
  return count;
}

std::string object_to_names(const NameCount& count) {
  // Some room is left for names that TensorRT makes up and for a plugin added after parsing.
  constexpr int kKnownPerMissing = 6;
  const bool tolerable =
      count.missing <= count.known / kKnownPerMissing || (count.missing == 1 && count.known > 1);
  if (tolerable) return "";
  return formatted("it lacks {} of the {} node names in the layers, such as {}", count.missing,
                   count.missing + count.known, quoted_name(count.first_missing));
}

std::string object_to_shapes(const Dataflow& flow, const NameIndex& index,
                             const std::vector<Layer*>& layers) {
  int compared = 0;
  int different = 0;
  std::string example;
  for (const Layer* layer : layers) {
    for (const Tensor& tensor : layer->detail.outputs) {
      const int id = index.tensor(tensor.name);
      const std::optional<double> in_engine = element_count(tensor);
      if (id == kAbsent || !in_engine || std::isnan(flow.facts[id].elements())) continue;
      ++compared;
      if (*in_engine == flow.facts[id].elements() || different++ > 0) continue;
      example = formatted("{} has {} elements in the engine and {} in the model", quoted_name(tensor.name),
                          *in_engine, flow.facts[id].elements());
    }
  }
  // A few differ where the engine writes into part of a concatenation, or has moved a reshape or a slice.
  if (different < 2 || different * 2 <= compared) return "";
  return formatted("{} of {} tensors differ in size: {}", different, compared, example);
}

std::string object_to_gaps(const Dataflow& flow, const Placement& placement) {
  constexpr int kHeavyPerSkipped = 10;
  if (placement.skipped_heavy_nodes < 2 ||
      placement.skipped_heavy_nodes <= placement.heavy_nodes / kHeavyPerSkipped) {
    return "";
  }
  return formatted("no layer runs {} of its {} convolutions and matrix multiplications, such as {}",
                   placement.skipped_heavy_nodes, placement.heavy_nodes,
                   quoted_name(flow.model.nodes[placement.first_skipped].name));
}

}  // namespace layerscope::onnx
