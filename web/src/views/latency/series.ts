import type {Spread} from "../../data/profile";
import type {Report, Series} from "../../data/report";
import {inferenceById} from "../timeline/events";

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

/** The figures that `--json` has for this series. A sum of layers has none there, nor has one GPU of several. */
export function spreadOf(report: Report, series: Series): Spread {
  if (series.gpu != null) return series.spread;
  const timing = report.profile.trace?.engines[timingOf(report, series)];
  const {host, gpu} = report.profile.latency.spread;
  const known = {latency: timing?.latency, gpu: timing ? timing.gpu : gpu, host, layers: null};
  return known[series.measure] ?? series.spread;
}

/** The part of the state that holds the selected inference of a series. */
export function selectionKey(report: Report, series: Series): "inference" | "sample" {
  return series.engine == null && report.timeline ? "sample" : "inference";
}

/** Whether an inference of the trace ran on the series' engine and GPU. */
export function isOfSeries({timeline}: Report, id: number | null, {engine, gpu}: Series): boolean {
  const inference = timeline && inferenceById(timeline, id);
  return inference?.engine === engine && (gpu == null || inference.gpu === gpu);
}
