#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "model/row_id.hpp"

namespace layerscope {

enum class Severity : std::uint8_t { kError, kWarning, kInfo };
template <>
inline constexpr std::array kNamesOf<Severity>{"error", "warning", "info"};

// What a finding or a note is for, which decides whether a short view may leave it out.
enum class Purpose : std::uint8_t {
  kAnswer,  // a change to make, or what the user came to learn
  kDoubt,   // about the numbers that are shown
  kBackground,
};

// The first sentences of the message and of the fix each stand alone, as the short view has a line for each.
struct Finding {
  std::string id{};
  Severity severity = Severity::kWarning;
  std::string message{};
  std::vector<std::string> evidence{};
  std::string fix{};
  std::string command{};  // the next thing to type, already quoted for a shell
  std::vector<int> layers{};
  std::optional<double> at_stake_ms{};  // per inference; an estimate of the most that the fix could gain
  // The layers or steps that its message counts, priced here or elsewhere. If empty, they are `layers`.
  std::vector<RowId> counted{};
  Purpose purpose = Purpose::kAnswer;
  bool leads = false;  // it is about the whole, and comes before all but errors

  [[nodiscard]] std::vector<RowId> rows() const { return counted.empty() ? as_rows(layers) : counted; }
};

bool has_error(const std::vector<Finding>& findings);
// Of those with a price, the warnings are the ones that could save a twentieth of `whole_ms`.
void grade_by_stake(std::vector<Finding>& findings, double whole_ms);

// Errors first, in their own order; then one that leads; then by the potential saving.
void rank_findings(std::vector<Finding>& findings);

// Plain words for something in the input that surprises people.
struct Note {
  std::string id;
  std::string text;
  Purpose purpose = Purpose::kBackground;
};

}  // namespace layerscope
