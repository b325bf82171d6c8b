#include "model/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

std::string describe_output(const OutputError& output, Accuracy::Reference reference) {
  const std::string name = quoted_name(output.name);
  if (output.nonfinite > 0 && reference == Accuracy::Reference::kBaseline) {
    return formatted(
        "Output {} has NaN or Inf on random values from 0 to 1. Give --inputs, so that it can be "
        "checked and repaired",
        name);
  }
  if (output.nonfinite > 0) return formatted("Output {} has NaN or Inf", name);
  if (!output.same_shape) return formatted("Output {} has another shape", name);
  if (!output.error) return formatted("The reference has NaN or Inf in {}", name);
  if (*output.error > output.tolerance.error)
    return formatted("Output {} has an error of {:.3g}, and {:.3g} is allowed", name, *output.error,
                     output.tolerance.error);
  return formatted("Output {} has a cosine of {:.6f}, and {:.6g} is needed", name, output.cosine.value_or(0),
                   output.tolerance.cosine.value_or(0));
}

}  // namespace

std::string describe_fault(const Accuracy& accuracy) {
  const auto faulty = std::ranges::find_if_not(accuracy.outputs, &OutputError::passed);
  if (faulty != accuracy.outputs.end()) return describe_output(*faulty, accuracy.reference);
  return accuracy.metric ? accuracy.metric->in_words() : "It has no outputs";
}

bool wins(const Trial& trial, double least_share) {
  return trial.gain_ms > trial.margin_ms && trial.gain_share() >= least_share;
}

std::string why_rejected(const Trial& trial, std::string_view other) {
  // It is cut to the digits that are shown, so that a gain just under the limit does not read as the limit.
  const double share = std::trunc(1000 * trial.gain_share().value_or(0)) / 1000;
  std::string speed =
      formatted("It was {} {} than {}, which took {} ms in the same turns", format_percent(std::abs(share)),
                trial.gain_ms < 0.0 ? "slower" : "faster", other, format_ms(trial.parent_ms().value_or(0)));
  if (trial.accuracy && !trial.accuracy->passed()) {
    const std::string fault = describe_fault(*trial.accuracy);
    return trial.gain_ms ? formatted("{}. {}", fault, speed) : fault;
  }
  if (std::abs(trial.gain_ms.value_or(0)) <= trial.margin_ms) return speed + ". That is within the noise";
  if (trial.gain_ms < 0.0) return speed;
  return formatted("{}. Two builds of one model can differ by {}, so less does not count", speed,
                   format_percent(kLeastGainShare));
}

}  // namespace layerscope
