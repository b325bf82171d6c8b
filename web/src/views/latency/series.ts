import type {Spread} from "../../data/profile";
import type {Report, Series} from "../../data/report";

const MEASURES = {latency: "Latency", gpu: "GPU latency", host: "With copies", layers: "Sum of layers"};

/** A trace's times are told from those measured with no profiler, where the report has both. */
export function seriesLabel({profile}: Report, {measure, engine}: Series): string {
  const hasRival = engine != null && measure !== "layers" && profile.latency.includes_profiler === false;
  const isKnownElsewhere = profile.latency.gpu_ms != null || profile.latency.host_ms != null;
  return MEASURES[measure] + (hasRival && isKnownElsewhere ? ", as traced" : "");
}

/** The series' place among the trace's engines; -1 if it is not from a trace. */
export function timingOf({profile}: Report, series: Series): number {
  return profile.trace?.engines.findIndex(({engine}) => engine === series.engine) ?? -1;
}

/** The figures that `--json` has for this series. Only a sum of layers has none there. */
export function spreadOf(report: Report, series: Series): Spread {
  const timing = report.profile.trace?.engines[timingOf(report, series)];
  const {host, gpu} = report.profile.latency.spread;
  const known = {latency: timing?.latency, gpu: timing ? timing.gpu : gpu, host, layers: null};
  return known[series.measure] ?? series.spread;
}
