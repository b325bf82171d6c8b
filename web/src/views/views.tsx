// The table of views: how each is drawn, and which file would fill it when it has no data.
import type {ComponentType} from "preact";
import type {Report} from "../data/report";
import type {Page} from "../state/page";
import type {ViewName} from "../state/state";
import type {Missing} from "../ui/parts";
import {AccuracyView} from "./accuracy/view";
import {DiffView} from "./diff";
import {GraphView} from "./graph/view";
import {LatencyView} from "./latency/view";
import {LayersView} from "./layers/view";
import {ModelView} from "./model/view";
import {RegionsView} from "./regions/view";
import {hasResources, ResourcesView} from "./resources/view";
import {missingForRoofline, RooflineView} from "./roofline/view";
import {SummaryView} from "./summary";
import {TimelineView} from "./timeline/view";
import {TuningView} from "./tuning/view";

interface View {
  title: string;
  missing(report: Report): Missing | null;
  Body: ComponentType<{page: Page}>;
}

function needs(has: (report: Report) => unknown, what: string, remedy: string, command: string) {
  return (report: Report) => (has(report) ? null : {what, remedy, command});
}

const needsLayers = needs(
  (report) => report.profile.layers.length,
  "No layers",
  "Add trtexec's log with --dumpProfile, or the file that it writes with --exportProfile.",
  "trtexec --loadEngine=model.engine --exportProfile=profile.json",
);

export const VIEWS: Record<ViewName, View> = {
  summary: {title: "Summary", Body: SummaryView, missing: () => null},
  layers: {title: "Layers", Body: LayersView, missing: needsLayers},
  model: {title: "Model", Body: ModelView, missing: needsLayers},
  graph: {title: "Graph", Body: GraphView, missing: needsLayers},
  roofline: {title: "Roofline", Body: RooflineView, missing: missingForRoofline},
  latency: {
    title: "Latency",
    Body: LatencyView,
    missing: needs(
      (report) => report.series.length,
      "No time for each inference",
      "Add the file that trtexec writes with --exportTimes, or a trace.",
      "trtexec --loadEngine=model.engine --exportTimes=times.json",
    ),
  },
  timeline: {
    title: "Timeline",
    Body: TimelineView,
    missing: needs(
      (report) => report.timeline,
      "No trace",
      "A timeline needs a recording of your program, or a trace from Nsight Systems, nvprof or a framework.",
      "layerscope record -o recording -- ./your-program",
    ),
  },
  diff: {
    title: "Diff",
    Body: DiffView,
    missing: needs(
      (report) => report.diff,
      "No run to compare with",
      "Give the files of an earlier run as the baseline.",
      "layerscope report after/ --baseline before/ -o report.html",
    ),
  },
  regions: {
    title: "ForeignNode",
    Body: RegionsView,
    missing: needs(
      (report) => report.regions,
      "No compiled region",
      "This view opens the layers that TensorRT's compiler made, as it does for transformers.",
      "layerscope run model.onnx -o run",
    ),
  },
  resources: {
    title: "Resources",
    Body: ResourcesView,
    missing: needs(
      hasResources,
      "No memory or energy figures",
      "Run the model with Layerscope, and give the folder.",
      "layerscope run model.onnx --energy -o run",
    ),
  },
  tuning: {
    title: "Tuning",
    Body: TuningView,
    missing: needs(
      (report) => report.profile.tuning,
      "No trials",
      "Let Layerscope try its advice on the GPU, and give the folder.",
      "layerscope tune model.onnx -o tuned",
    ),
  },
  accuracy: {
    title: "Accuracy",
    Body: AccuracyView,
    missing: needs(
      (report) => report.profile.accuracy,
      "No check of the outputs",
      "Compare the engine with FP32, and give the folder.",
      "layerscope accuracy model.onnx -o checked",
    ),
  },
};

const SECTIONS: [title: string, views: ViewName[]][] = [
  ["Summary", ["summary"]],
  ["Engine", ["layers", "model", "graph", "regions"]],
  ["Time", ["latency", "timeline"]],
  ["Hardware", ["roofline", "resources"]],
  ["Changes", ["tuning", "accuracy", "diff"]],
];

/** The views that have something to show, in sections. A section of one view has that view's title. */
export function listedSections(report: Report, current: ViewName): {title: string; views: ViewName[]}[] {
  return SECTIONS.flatMap(([title, all]) => {
    const views = all.filter((name) => name === current || !VIEWS[name].missing(report));
    return views.length ? [{title: views.length > 1 ? title : VIEWS[views[0]].title, views}] : [];
  });
}
