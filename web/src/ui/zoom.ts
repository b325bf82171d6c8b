import {select} from "d3-selection";
import {zoom, zoomIdentity, zoomTransform} from "d3-zoom";

/** A point p is drawn at p * k + (x, y). */
export interface Camera {
  x: number;
  y: number;
  k: number;
}

const KEY_PAN = 80;
const KEY_ZOOM = 1.5;
const PAN_KEYS: Record<string, [number, number] | undefined> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/** Pan and zoom by mouse, touch and keys. */
export class Zoomer {
  readonly behaviour = zoom<Element, unknown>().clickDistance(4);

  constructor(
    private readonly element: Element,
    onMove: (camera: Camera) => void,
  ) {
    this.behaviour.on("zoom", () => onMove(zoomTransform(element)));
    select(element).call(this.behaviour).on("dblclick.zoom", null);
  }

  moveTo({x, y, k}: Camera): void {
    this.behaviour.transform(select(this.element), zoomIdentity.translate(x, y).scale(k));
  }

  zoomIn = (): void => this.behaviour.scaleBy(select(this.element), KEY_ZOOM);
  zoomOut = (): void => this.behaviour.scaleBy(select(this.element), 1 / KEY_ZOOM);

  onKey(event: KeyboardEvent, fit: () => void): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const pan = PAN_KEYS[event.key];
    const step = KEY_PAN / zoomTransform(this.element).k;
    if (pan) this.behaviour.translateBy(select(this.element), pan[0] * step, pan[1] * step);
    else if (event.key === "+" || event.key === "=") this.zoomIn();
    else if (event.key === "-") this.zoomOut();
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  }

  detach(): void {
    select(this.element).on(".zoom", null);
  }
}
