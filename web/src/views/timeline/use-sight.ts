import type {RefObject} from "preact";
import {useLayoutEffect, useRef, useState} from "preact/hooks";
import type {Stretch, Timeline} from "../../data/report";
import type {Page} from "../../state/page";
import {Zoomer} from "../../ui/zoom";
import type {Camera} from "../../ui/zoom";
import {SHORTEST_VIEW_NS, sightOfSelection, times, withinTrace} from "./sight";

const MIDDLE_BUTTON = 1;

export function isPanning(event: MouseEvent, dragPans: boolean): boolean {
  return event.button === MIDDLE_BUTTON || (event.button === 0 && dragPans !== event.shiftKey);
}

/**
 * The stretch in sight. It follows a gesture frame by frame, and goes into the page's state when that ends.
 * With none in the state, it goes to the selection.
 */
export function useSight(page: Page, canvas: RefObject<HTMLCanvasElement>, width: number, dragPans: boolean) {
  const traceEnd = (page.report.timeline as Timeline).end;
  const wanted = (current: Stretch | null) => {
    const {time} = page.state;
    return withinTrace(time ? {start: time[0], end: time[1]} : sightOfSelection(page, current), traceEnd);
  };
  const [shown, setShown] = useState(() => wanted(null));
  const zoomer = useRef<Zoomer>();
  const latest = useRef({width, dragPans});
  latest.current = {width, dragPans};

  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const stretchOf = ({x, k}: Camera) => {
      const perPixel = traceEnd / (k * latest.current.width);
      return {start: -x * perPixel, end: (latest.current.width - x) * perPixel};
    };
    const own = (zoomer.current = new Zoomer(
      element,
      (camera) => setShown(stretchOf(camera)),
      (camera) => page.adjust({time: times(stretchOf(camera))}),
    ));
    const isSideways = (event: WheelEvent) =>
      event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    own.behaviour.scaleExtent([1, Math.max(1, traceEnd / SHORTEST_VIEW_NS)]).filter((event: Event) => {
      if (event instanceof WheelEvent) return !isSideways(event);
      if (event instanceof MouseEvent) return isPanning(event, latest.current.dragPans);
      // D3 would keep one finger from scrolling the page, so the chart pans by that itself.
      return (event as TouchEvent).touches.length > 1;
    });
    const onWheel = (event: WheelEvent) => {
      if (!isSideways(event)) return;
      event.preventDefault();
      own.panBy(-(event.deltaX || event.deltaY), 0);
    };
    element.addEventListener("wheel", onWheel, {passive: false});
    return () => own.detach();
  }, []);

  useLayoutEffect(() => {
    const {start, end} = wanted(shown);
    const bounds: [[number, number], [number, number]] = [
      [0, 0],
      [width, 0],
    ];
    zoomer.current?.behaviour.extent(bounds).translateExtent(bounds);
    zoomer.current?.moveTo({k: traceEnd / (end - start), x: (-start / (end - start)) * width, y: 0});
    if (!page.state.time) page.adjust({time: [start, end]});
  }, [page.state.time, width]);

  return {shown, zoomer};
}
