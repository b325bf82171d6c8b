import {findingTitle} from "../names";
import type {Page} from "../state/page";
import {Count, Ms, Share} from "../ui/figures";
import {classes, Link} from "../ui/parts";
import {Command, Prose} from "../ui/prose";

const SEVERITY_MARKS: Record<string, string | undefined> = {error: "×", warning: "!", info: "i"};

export function FindingCard({page, index}: {page: Page; index: number}) {
  const finding = page.report.profile.findings[index];
  const about = page.report.findings[index];
  const group = `finding:${index}`;
  return (
    <article class={classes("finding", finding.severity, page.state.group === group && "chosen")}>
      <span class="severity" role="img" aria-label={finding.severity}>
        {SEVERITY_MARKS[finding.severity]}
      </span>
      <div class="finding-head">
        <h3>{findingTitle(finding.id)}</h3>
        {finding.at_stake_ms != null && (
          <span class="price" data-tip="An estimate of the most that the fix could gain in each inference">
            Potential saving <Ms of={finding} field="at_stake_ms" basis="estimated" />
            {!about.count && " end to end"}
            {about.share != null && (
              <>
                {" "}
                · <Share of={about} />
              </>
            )}
          </span>
        )}
      </div>
      <p>
        <Prose text={finding.message} />
      </p>
      {finding.fix && (
        <p class="fix">
          <b>Fix</b> <Prose text={finding.fix} />
        </p>
      )}
      {finding.command && <Command text={finding.command} />}
      <div class="finding-foot">
        {about.count > 0 && page.state.group !== group && (
          <Link onClick={() => page.select({group})}>
            Select <Count of={about} field="count" noun="layer" />
          </Link>
        )}
        {finding.evidence.length > 0 && (
          <details>
            <summary>Evidence</summary>
            <ul>
              {finding.evidence.map((line) => (
                <li class="prose">{line}</li>
              ))}
            </ul>
          </details>
        )}
      </div>
    </article>
  );
}
