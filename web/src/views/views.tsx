// The table of views: how each is drawn, and which file would fill it when it has no data.
import type {JSX} from "preact";
import type {Report} from "../data/report";
import type {Page, ViewName} from "../selection";
import type {Missing} from "../ui/parts";
import {DiffView} from "./diff";
import {GraphView} from "./graph/view";
import {LatencyView} from "./latency";
import {LayersView} from "./layers/view";
import {ModelView} from "./model/view";
import {missingForRoofline, RooflineView} from "./roofline";
import {SummaryView} from "./summary";
import {TimelineView} from "./timeline/view";

interface View {
  title: string;
  missing(report: Report): Missing | null;
  draw(page: Page): JSX.Element;
}

const NO_LAYERS: Missing = {
  what: "No layers",
  remedy: "Add trtexec's log with --dumpProfile, or the file that it writes with --exportProfile.",
  command: "trtexec --loadEngine=model.engine --exportProfile=profile.json",
};

const needsLayers = (report: Report) => (report.profile.layers.length ? null : NO_LAYERS);

const NO_SAMPLES: Missing = {
  what: "No time for each inference",
  remedy: "Add the file that trtexec writes with --exportTimes, or a trace.",
  command: "trtexec --loadEngine=model.engine --exportTimes=times.json",
};

const NO_TRACE: Missing = {
  what: "No trace",
  remedy:
    "A timeline needs a recording of your program, or a trace from Nsight Systems, nvprof or a framework.",
  command: "layerscope record -o recording -- ./your-program",
};

const NO_BASELINE: Missing = {
  what: "No run to compare with",
  remedy: "Give the files of an earlier run as the baseline.",
  command: "layerscope report after/ --baseline before/ -o report.html",
};

export const VIEWS: Record<ViewName, View> = {
  summary: {title: "Summary", missing: () => null, draw: (page) => <SummaryView page={page} />},
  layers: {title: "Layers", missing: needsLayers, draw: (page) => <LayersView page={page} />},
  model: {title: "Model", missing: needsLayers, draw: (page) => <ModelView page={page} />},
  graph: {title: "Graph", missing: needsLayers, draw: (page) => <GraphView page={page} />},
  roofline: {title: "Roofline", missing: missingForRoofline, draw: (page) => <RooflineView page={page} />},
  latency: {
    title: "Latency",
    missing: (report) => (report.series.length ? null : NO_SAMPLES),
    draw: (page) => <LatencyView page={page} />,
  },
  timeline: {
    title: "Timeline",
    missing: (report) => (report.timeline ? null : NO_TRACE),
    draw: (page) => <TimelineView page={page} />,
  },
  diff: {
    title: "Diff",
    missing: (report) => (report.diff ? null : NO_BASELINE),
    draw: (page) => <DiffView page={page} />,
  },
};
