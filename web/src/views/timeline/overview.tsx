import {useLayoutEffect, useRef} from "preact/hooks";
import type {Stretch, Timeline} from "../../data/report";
import type {Page} from "../../state/page";
import {onKeys} from "../../ui/keys";
import {OVERVIEW_HEIGHT, paintOverview} from "./paint";
import {times} from "./sight";

/** The whole trace, with a frame around what is in sight. Dragging moves the frame. */
export function Overview({page, width, shown}: {page: Page; width: number; shown: Stretch}) {
  const {end} = page.report.timeline as Timeline;
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(
    () => paintOverview(canvas.current as HTMLCanvasElement, page.report, width),
    [width, page.theme],
  );
  const [middle, half] = [(shown.start + shown.end) / 2, (shown.end - shown.start) / 2];
  const centreOn = (time: number) => page.adjust({time: times({start: time - half, end: time + half})});
  const onPointer = (event: PointerEvent) => event.buttons && centreOn((event.offsetX / width) * end);
  const percent = (time: number) => `${(100 * time) / end}%`;
  return (
    <div class="overview">
      <canvas
        ref={canvas}
        role="application"
        aria-label="The whole trace. Arrows move through it."
        tabIndex={0}
        style={{width, height: OVERVIEW_HEIGHT}}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onKeyDown={onKeys({
          ArrowLeft: () => centreOn(middle - end / 50),
          ArrowRight: () => centreOn(middle + end / 50),
        })}
      />
      <i style={{left: `min(${percent(shown.start)}, 100% - 4px)`, width: percent(2 * half)}} />
    </div>
  );
}
