import {render} from "preact";
import {App} from "./app";
import {loadReport} from "./data/load";
import {watchTips} from "./ui/tooltip";
import "./styles/theme.css";
import "./styles/frame.css";
import "./styles/parts.css";
import "./styles/tables.css";
import "./styles/charts.css";
import "./styles/graph.css";
import "./styles/timeline.css";
import "./styles/trees.css";
import "./styles/stages.css";

const root = document.getElementById("app") as HTMLElement;

loadReport().then(
  (report) => {
    document.title = `${report.title} · Layerscope`;
    watchTips();
    render(<App report={report} />, root);
  },
  () => {
    root.textContent =
      "DecompressionStream" in window
        ? "This report is damaged. Write it again with layerscope report."
        : "This report needs a newer browser: Chrome 111, Firefox 121, Safari 16.4 or later.";
  },
);
