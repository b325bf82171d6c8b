#include <algorithm>

#include "analyze/report/build_report.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// A sum this near the latency needs no excuse.
constexpr double kAgreement = 0.05;

std::string about_layer_sum(const Profile& profile, double latency_ms) {
  if (!profile.total_ms || latency_ms <= 0) return "";
  const std::string sum = format_ms(*profile.total_ms);
  const double excess = (*profile.total_ms / latency_ms) - 1;
  if (profile.partial) return formatted(" The layers add up to {} ms, but some rows are missing.", sum);
  if (excess > kAgreement) {
    return formatted(" The layers add up to {} ms, {} more, since {}. Use them to rank layers.", sum,
                     format_percent(excess),
                     profile.trace ? "some run side by side" : "timing each layer slows it down");
  }
  if (excess < -kAgreement) {
    return formatted(" The layers add up to only {} ms: the rest is spent outside them.", sum);
  }
  return formatted(" The layers add up to {} ms, which agrees with it.", sum);
}

Headline from_latency(const Profile& profile, const char* name, const Spread& spread) {
  const double ms = spread.central().value_or(0);
  std::string advice = "Trust this number: it is a whole inference.";
  if (profile.trace && profile.latency.includes_profiler) {
    advice = "A whole inference as traced. Tracing slows launches, but leaves kernel times true.";
  } else if (profile.latency.includes_profiler) {
    advice = "This was measured while layers were being timed, so the real latency is lower.";
  }
  return {formatted("{}, {}", name, spread.mean ? "mean" : "median"), ms, Basis::kMeasured,
          advice + about_layer_sum(profile, ms)};
}

}  // namespace

Headline choose_headline(const Profile& profile) {
  if (const std::optional<Untraced>& untraced = profile.latency.untraced;
      untraced && untraced->latency.mean) {
    return {"Latency with no tracing, mean", untraced->latency.mean, Basis::kMeasured,
            "Trust this number: it is from the enqueue to the result, while the recorder rested." +
                about_layer_sum(profile, *untraced->latency.mean)};
  }
  if (profile.latency.gpu.typical()) return from_latency(profile, "GPU latency", profile.latency.gpu);
  if (profile.latency.host.typical()) return from_latency(profile, "Latency", profile.latency.host);
  Headline headline{"Sum of layer times", profile.total_ms, Basis::kMeasured, ""};
  for (const Layer& layer : profile.layers) headline.basis = std::max(headline.basis, layer.basis);
  if (!profile.total_ms) {
    headline.advice = "These files have no times. Add the file from trtexec --exportProfile, or a trace.";
  } else if (profile.trace) {
    headline.advice =
        "This is the time spent working, not the latency: it leaves out the gaps between layers.";
  } else {
    headline.advice =
        "This is not the latency: timing each layer slows it down. Use it to rank layers, and add trtexec's "
        "log or its --exportTimes file for the latency.";
  }
  return headline;
}

}  // namespace layerscope
