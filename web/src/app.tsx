import {Component} from "preact";
import {largest} from "./colours";
import type {Report} from "./data/report";
import {finestRows} from "./data/rows";
import {DetailPane} from "./detail/pane";
import {Header} from "./header";
import {Help} from "./help";
import {pushFragment, replaceFragment, watchFragment} from "./state/history";
import {changed, fitted, NOTHING_SELECTED, selectionOf} from "./state/page";
import type {Page} from "./state/page";
import {fragmentOf, parseState} from "./state/state";
import type {State} from "./state/state";
import {onKeys} from "./ui/keys";
import {Empty} from "./ui/parts";
import {hideTip} from "./ui/tooltip";
import {listedSections, VIEWS} from "./views/views";

interface Look {
  theme: string;
  help: boolean;
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (prefersDark.matches ? "dark" : "light");

export class App extends Component<{report: Report}, Look> {
  state = {theme: systemTheme(), help: false};
  private readonly hottestMs = largest(finestRows(this.props.report), ({row}) => row.mean_ms);
  /** Not in Preact's state, so that two changes within one event build on each other. */
  private current = fitted(this.props.report, parseState(location.hash));
  private focused?: HTMLElement;
  private focusedOutsidePane?: HTMLElement;

  componentDidMount() {
    watchFragment((fragment) => this.show(fitted(this.props.report, parseState(fragment))));
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("focusin", (event) => this.onFocus(event));
    prefersDark.onchange = () => this.setState({theme: systemTheme()});
  }

  /** A control that goes away, as the pane's do when it closes, hands the focus back to where it came from. */
  componentDidUpdate() {
    if (document.activeElement !== document.body || this.focused?.isConnected !== false) return;
    const next = this.focusedOutsidePane?.isConnected
      ? this.focusedOutsidePane
      : document.querySelector("main");
    next?.focus({preventScroll: true});
  }

  private onFocus({target}: FocusEvent) {
    this.focused = target as HTMLElement;
    if (!this.focused.closest(".pane, dialog")) this.focusedOutsidePane = this.focused;
  }

  private show(state: State): string {
    this.current = state;
    this.setState({});
    return fragmentOf(state);
  }

  private select = (change: Partial<State>) => {
    hideTip();
    pushFragment(this.show(changed(this.current, change)));
  };

  private adjust = (change: Partial<State>) => replaceFragment(this.show(changed(this.current, change)));

  /** Goes through a region's steps once one of them is selected. */
  private stepSelection(direction: number) {
    const {layers} = this.props.report.profile;
    const {layer, step} = this.current;
    if (layer != null && step != null && layers[layer].steps[step + direction])
      return this.adjust({layer, step: step + direction});
    const next = layer == null ? 0 : layer + direction;
    if (layers[next]) this.adjust({layer: next});
  }

  private onKey(event: KeyboardEvent) {
    const target = event.target as HTMLElement;
    if (this.state.help) return;
    if (target.matches("input, select")) {
      if (event.key === "Escape") target.blur();
      return;
    }
    const views = listedSections(this.props.report, this.current.view).flatMap((section) => section.views);
    onKeys({
      ...Object.fromEntries(views.map((view, index) => [index + 1, () => this.select({view})])),
      j: () => this.stepSelection(1),
      k: () => this.stepSelection(-1),
      "?": () => this.setState({help: true}),
      "/": () => this.focusSearch(),
      Escape: () => {
        const {time, camera} = this.current;
        this.select({...NOTHING_SELECTED, inference: null, measure: null, time, camera});
      },
    })(event);
  }

  private focusSearch() {
    const search = () => document.querySelector<HTMLElement>("input[type=search]");
    if (search()) return search()?.focus();
    this.select({view: "layers"});
    this.forceUpdate(() => search()?.focus());
  }

  render({report}: {report: Report}, {theme, help}: Look) {
    document.documentElement.dataset.theme = theme;
    const {current: state, hottestMs, select, adjust} = this;
    const selection = selectionOf(report, state.layer, state.step, state.group);
    const page: Page = {...selection, report, state, theme, hottestMs, select, adjust};
    const view = VIEWS[state.view];
    const missing = view.missing(report);
    return (
      <div class="app">
        <Header
          page={page}
          onTheme={() => this.setState({theme: theme === "dark" ? "light" : "dark"})}
          onHelp={() => this.setState({help: true})}
        />
        <div class={`workspace of-${state.view}`}>
          <main key={state.view} role="tabpanel" tabIndex={-1} aria-label={view.title} data-view={state.view}>
            {missing ? <Empty {...missing} /> : <view.Body page={page} />}
          </main>
          <DetailPane page={page} onStep={(direction) => this.stepSelection(direction)} />
        </div>
        {help && <Help report={report} onClose={() => this.setState({help: false})} />}
      </div>
    );
  }
}
