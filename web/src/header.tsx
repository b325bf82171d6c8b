import {useRef} from "preact/hooks";
import type {Page} from "./state/page";
import type {ViewName} from "./state/state";
import {Icon, IconButton} from "./ui/icons";
import {onKeys} from "./ui/keys";
import {listedSections, VIEWS} from "./views/views";

function Tabs({page, label, tabs}: {page: Page; label: string; tabs: [title: string, view: ViewName][]}) {
  const list = useRef<HTMLElement>(null);
  const current = tabs.findIndex(([, view]) => view === page.state.view);
  const move = (step: number) => () => {
    const next = (current + step + tabs.length) % tabs.length;
    page.select({view: tabs[next][1]});
    (list.current?.children[next] as HTMLElement).focus();
  };
  return (
    <nav
      ref={list}
      role="tablist"
      class={label.toLowerCase()}
      aria-label={label}
      onKeyDown={onKeys({ArrowRight: move(1), ArrowLeft: move(-1)})}
    >
      {tabs.map(([title, view], index) => (
        <button
          key={title}
          role="tab"
          aria-selected={index === current}
          tabIndex={index === current ? 0 : -1}
          onClick={() => page.select({view})}
        >
          {title}
        </button>
      ))}
    </nav>
  );
}

export function Header({page, onTheme, onHelp}: {page: Page; onTheme: () => void; onHelp: () => void}) {
  const {view} = page.state;
  const sections = listedSections(page.report, view);
  const open = sections.find(({views}) => views.includes(view)) ?? sections[0];
  // A section opens on the view in which it was left.
  const latest = useRef(new Map<string, ViewName>()).current.set(open.title, view);
  const entrance = (title: string, views: ViewName[]) =>
    views.find((one) => one === latest.get(title)) ?? views[0];
  return (
    <header>
      <div class="brand">
        <Icon name="logo" />
        <b>Layerscope</b>
        <h1 data-tip={page.report.title}>{page.report.title}</h1>
      </div>
      <Tabs
        page={page}
        label="Sections"
        tabs={sections.map(({title, views}) => [title, entrance(title, views)])}
      />
      <div class="tools">
        <IconButton name="theme" label="Switch between light and dark" onClick={onTheme} />
        <IconButton name="help" label="Keys, marks, more views and licences" onClick={onHelp} />
      </div>
      {open.views.length > 1 && (
        <Tabs page={page} label="Views" tabs={open.views.map((one) => [VIEWS[one].title, one])} />
      )}
    </header>
  );
}
