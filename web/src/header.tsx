import {VIEW_NAMES} from "./selection";
import type {Page} from "./selection";
import {Icon, IconButton} from "./ui/icons";
import {VIEWS} from "./views/views";

function Tabs({page}: {page: Page}) {
  const current = VIEW_NAMES.indexOf(page.selection.view);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
    if (!step) return;
    const next = (current + step + VIEW_NAMES.length) % VIEW_NAMES.length;
    page.select({view: VIEW_NAMES[next]});
    ((event.currentTarget as HTMLElement).children[next] as HTMLElement).focus();
  };
  return (
    <nav role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
      {VIEW_NAMES.map((view, index) => (
        <button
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
