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
};

bool has_error(const std::vector<Finding>& findings);
// Errors first, in their own order; then by the potential saving.
void rank_findings(std::vector<Finding>& findings);

// Plain words for something in the input that surprises people.
struct Note {
  std::string id;
  std::string text;
};

}  // namespace layerscope
