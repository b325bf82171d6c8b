import type {Page} from "./state/page";
import {Icon, IconButton} from "./ui/icons";
import {listedViews, VIEWS} from "./views/views";

function Tabs({page}: {page: Page}) {
  const views = listedViews(page.report, page.state.view);
  const current = views.indexOf(page.state.view);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
    if (!step) return;
    const next = (current + step + views.length) % views.length;
    page.select({view: views[next]});
    ((event.currentTarget as HTMLElement).children[next] as HTMLElement).focus();
  };
  return (
    <nav
      role="tablist"
      aria-label="Views"
      onKeyDown={onKeyDown}
      style={`--columns:${Math.ceil(views.length / 2)}`}
    >
      {views.map((view, index) => (
        <button
          key={view}
          role="tab"
          class={VIEWS[view].missing(page.report) ? "unfilled" : ""}
          aria-selected={index === current}
          tabIndex={index === current ? 0 : -1}
          onClick={() => page.select({view})}
        >
          {VIEWS[view].title}
        </button>
      ))}
    </nav>
  );
}

export function Header({page, onTheme, onHelp}: {page: Page; onTheme: () => void; onHelp: () => void}) {
  return (
    <header>
      <div class="brand">
        <Icon name="logo" />
        <b>Layerscope</b>
        <h1 data-tip={page.report.title}>{page.report.title}</h1>
      </div>
      <Tabs page={page} />
      <div class="tools">
        <IconButton name="theme" label="Switch between light and dark" onClick={onTheme} />
        <IconButton name="help" label="Keys, marks and licences" onClick={onHelp} />
      </div>
    </header>
  );
}
