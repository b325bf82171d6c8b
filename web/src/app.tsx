import {Component} from "preact";
import {largest} from "./colours";
import type {Report} from "./data/report";
import {DetailPane} from "./detail/pane";
import {Header} from "./header";
import {Help} from "./help";
import {findGroup, readFragment, VIEW_NAMES, writeFragment} from "./selection";
import type {Page, Selection} from "./selection";
import {Empty} from "./ui/parts";
import {hideTip} from "./ui/tooltip";
import {VIEWS} from "./views/views";

interface State {
  selection: Selection;
  theme: string;
  help: boolean;
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (prefersDark.matches ? "dark" : "light");

export class App extends Component<{report: Report}, State> {
  private readonly hottestMs = largest(this.props.report.profile.layers, (layer) => layer.mean_ms);
  state = {selection: readFragment(this.props.report), theme: systemTheme(), help: false};

  componentDidMount() {
    addEventListener("hashchange", () => this.setState({selection: readFragment(this.props.report)}));
    addEventListener("keydown", (event) => this.onKey(event));
    prefersDark.onchange = () => this.setState({theme: systemTheme()});
  }

  private select = (change: Partial<Selection>) => {
    const before = this.state.selection;
    const selection = {...before, ...change};
    if (change.layer != null) selection.group = null;
    if (change.group != null) selection.layer = null;
    writeFragment(selection, selection.view !== before.view);
    hideTip();
    this.setState({selection});
  };

  private onKey(event: KeyboardEvent) {
    const target = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, select")) {
      if (event.key === "Escape") target.blur();
      return;
    }
    const {selection, help} = this.state;
    const last = this.props.report.profile.layers.length - 1;
    const view = /^\d$/.test(event.key) ? VIEW_NAMES[Number(event.key) - 1] : undefined;
    if (view) this.select({view});
    else if (event.key === "j" && last >= 0)
      this.select({layer: Math.min(last, (selection.layer ?? -1) + 1)});
    else if (event.key === "k" && last >= 0) this.select({layer: Math.max(0, (selection.layer ?? 0) - 1)});
    else if (event.key === "?") this.setState({help: !help});
    else if (event.key === "Escape" && help) this.setState({help: false});
    else if (event.key === "Escape") this.select({layer: null, group: null, inference: null});
    else if (event.key === "/") this.focusSearch();
    else return;
    event.preventDefault();
  }

  private focusSearch() {
    const search = () => document.querySelector<HTMLElement>("input[type=search]");
    if (!search()) this.select({view: "layers"});
    this.forceUpdate(() => search()?.focus());
  }

  render({report}: {report: Report}, {selection, theme, help}: State) {
    document.documentElement.dataset.theme = theme;
    const group = findGroup(report, selection.group);
    const chosen = new Set(selection.layer == null ? group?.layers : [selection.layer]);
    const page: Page = {
      report,
      selection,
      group,
      chosen,
      theme,
      hottestMs: this.hottestMs,
      select: this.select,
    };
    const view = VIEWS[selection.view];
    const missing = view.missing(report);
    return (
      <div class="app">
        <Header
          page={page}
          onTheme={() => this.setState({theme: theme === "dark" ? "light" : "dark"})}
          onHelp={() => this.setState({help: true})}
        />
        <div class="workspace">
          <main key={selection.view} role="tabpanel" aria-label={view.title} data-view={selection.view}>
            {missing ? <Empty {...missing} /> : view.draw(page)}
          </main>
          {(selection.layer != null || group) && <DetailPane page={page} />}
        </div>
        {help && <Help onClose={() => this.setState({help: false})} />}
      </div>
    );
  }
}
