#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measure/trial/precision_search.hpp"
#include "measure/trial/request.hpp"
#include "model/profile.hpp"
#include "model/recipe.hpp"
#include "model/source_graph.hpp"
#include "tensorrt/release.hpp"

// The kinds of trial: a function each, and a row in plan.cpp.
namespace layerscope {

// What is known of the best engine so far. In a dry run that may be only the model.
struct TuningState {
  const TrialRequest& request;
  const Profile& profile;
  const Recipe& recipe;
  const Tuning& tuning;
  std::vector<int> to_retry;  // trials of an earlier command that may go better now
  tensorrt::Release release;
  bool types_from_model = false;

  [[nodiscard]] bool has_tried(std::string_view change) const;
  // The trial that lowered the precision and was wrong, if it is worth a repair.
  [[nodiscard]] std::optional<int> faulty_trial() const;
  [[nodiscard]] bool has_node(std::string_view operators) const;  // parted by blanks
  [[nodiscard]] bool has_rewrite(std::string_view name) const;
  [[nodiscard]] bool is_fp32() const;
  [[nodiscard]] bool is_quantized_to(std::string_view types) const;  // any of them, by Q/DQ nodes
  [[nodiscard]] bool computes_in(BuildPrecision precision) const;
  [[nodiscard]] const Finding* finding(std::string_view id) const;
  [[nodiscard]] PrecisionSearch precision_search(const std::string& type) const;
};

struct Proposal {
  Trial trial;  // its description, prediction and any reason why it does not apply
  Recipe recipe;
  std::optional<Rewrite> rewrite;  // that it adds. It is planned only if that finds a place in the model
  std::vector<std::string> changed_nodes;
  std::vector<std::string_view> pricing;  // the findings that it answers
  bool gains_only_where_it_changes = false;
  bool is_sure_only_of_reformats = false;  // so the rest of its price may come to nothing
  std::optional<int> repairs;              // the trial whose faulty nodes it looks for
  std::string quantizes_to;                // its nodes are chosen only when it is carried out
  bool continues_a_search = false;
  double build_share = 0;  // of the longest build so far, that its own is expected to take

  Proposal(const TuningState& state, std::string description);
  Proposal& rewriting(Rewrite change);
  Proposal& priced_by(std::initializer_list<std::string_view> findings);
  // Prices it at the part of the finding that lies in the layers which hold the changed nodes.
  Proposal& priced_by_its_part_of(std::string_view finding);
  Proposal& inapplicable_if(bool is_so, std::string_view reason);
  // Spares the build of a change to the inputs' or outputs' form, if even all that they cost is too little.
  Proposal& unless_ends_are_cheap(const TuningState& state, bool outputs_too);
};

// Each gives null if there is no cause to try it.
std::optional<Proposal> propose_fp16(const TuningState& state);
std::optional<Proposal> propose_keep_fp32(const TuningState& state);
std::optional<Proposal> propose_fp32(const TuningState& state);
std::optional<Proposal> propose_bf16(const TuningState& state);
std::optional<Proposal> propose_int8(const TuningState& state);
std::optional<Proposal> propose_int8_qdq(const TuningState& state);
std::optional<Proposal> propose_fp8_qdq(const TuningState& state);
std::optional<Proposal> propose_cuda_graph(const TuningState& state);
std::optional<Proposal> propose_aux_streams(const TuningState& state);
std::optional<Proposal> propose_optimization_level(const TuningState& state);
std::optional<Proposal> propose_workspace(const TuningState& state);
std::optional<Proposal> propose_fp16_io(const TuningState& state);
std::optional<Proposal> propose_input_layout(const TuningState& state);
std::optional<Proposal> propose_pad_channels(const TuningState& state);
std::optional<Proposal> propose_patch_matmul(const TuningState& state);
std::optional<Proposal> propose_select_early(const TuningState& state);
std::optional<Proposal> propose_split_qkv(const TuningState& state);
std::optional<Proposal> propose_join_layer_norms(const TuningState& state);
std::optional<Proposal> propose_fold_constants(const TuningState& state);
std::optional<Proposal> propose_quantize_residuals(const TuningState& state);

}  // namespace layerscope
