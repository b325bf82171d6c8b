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

/** Pan and zoom by mouse, touch and keys. `onRest` is called when the user has finished a move. */
export class Zoomer {
  readonly behaviour = zoom<Element, unknown>().clickDistance(4);
  private isPlacing = false;

  constructor(
    private readonly element: Element,
    onMove: (camera: Camera) => void,
    onRest: (camera: Camera) => void,
  ) {
    this.behaviour.on("zoom", () => onMove(this.camera()));
    this.behaviour.on("end", () => this.isPlacing || onRest(this.camera()));
    select(element).call(this.behaviour).on("dblclick.zoom", null);
  }

  camera(): Camera {
    const {x, y, k} = zoomTransform(this.element);
    return {x, y, k};
  }

  moveTo({x, y, k}: Camera): void {
    this.isPlacing = true;
    this.behaviour.transform(select(this.element), zoomIdentity.translate(x, y).scale(k));
    this.isPlacing = false;
  }

  /** In pixels. */
  panBy(x: number, y: number): void {
    const {k} = this.camera();
    this.behaviour.translateBy(select(this.element), x / k, y / k);
  }

  zoomIn = (): void => this.behaviour.scaleBy(select(this.element), KEY_ZOOM);
  zoomOut = (): void => this.behaviour.scaleBy(select(this.element), 1 / KEY_ZOOM);

  readonly keys = {
    ArrowLeft: () => this.panBy(KEY_PAN, 0),
    ArrowRight: () => this.panBy(-KEY_PAN, 0),
    ArrowUp: () => this.panBy(0, KEY_PAN),
    ArrowDown: () => this.panBy(0, -KEY_PAN),
    "+": this.zoomIn,
    "=": this.zoomIn,
    "-": this.zoomOut,
  };

  detach(): void {
    this.behaviour.on("zoom end", null);
    select(this.element).on(".zoom", null);
  }
}
