import {Component} from "preact";
import {IconButton} from "../../ui/icons";
import {onKeys} from "../../ui/keys";
import {memo} from "../../ui/memo";
import type {Size} from "../../ui/sized";
import {Zoomer} from "../../ui/zoom";
import type {Camera} from "../../ui/zoom";
import {drawInColumns} from "./columns";
import type {Box} from "./columns";
import {layerGraph} from "./layout";
import type {Graph} from "./nodes";
import {Scene} from "./scene";
import type {SceneProps} from "./scene";

const MARGIN = 24;
const BUTTONS_WIDTH = 30;
const ABOVE_TOP = 34;
const SMALLEST_TEXT = 0.33;
const LEGIBLE = 0.6;
const CLOSE = 0.8;
/** What the header, the toolbar and the margins take of the window. */
const AROUND = {width: 42, height: 187};

function roomIn({width, height}: Size): Size {
  return {
    width: width - 2 * MARGIN - BUTTONS_WIDTH,
    height: Math.max(200, height - 2 * MARGIN - ABOVE_TOP / 2),
  };
}

interface Props extends Size, Omit<SceneProps, "drawing" | "region" | "hasText"> {
  /** The node to centre on while the page's state has no camera; -1 for the whole graph. */
  focus: number;
  /** It is a part of a view, so it is laid out for its own box and shown whole if that can be read. */
  isInset?: boolean;
}

export class Viewport extends Component<Props, Camera> {
  state = {x: 0, y: 0, k: 1};
  private zoomer?: Zoomer;
  private region: Box = {x: 0, y: 0, width: 0, height: 0};
  /** Set while the camera is where this put it, and not the user. It then follows a change of size. */
  private isOnFocus = false;
  private written?: number[];
  // For the window and not for this box, so that nodes do not jump when the detail pane opens.
  private readonly drawingOf = memo((graph: Graph) =>
    drawInColumns(
      layerGraph(graph.nodes, graph.links),
      roomIn(
        this.props.isInset
          ? this.props
          : {width: innerWidth - AROUND.width, height: innerHeight - AROUND.height},
      ),
    ),
  );

  componentDidMount() {
    const onRest = (camera: Camera) => {
      this.isOnFocus = false;
      this.write(camera);
    };
    this.zoomer = new Zoomer(
      (this.base as Element).firstElementChild as Element,
      (camera) => this.setState(camera),
      onRest,
    );
    this.zoomer.behaviour.scaleExtent([0.005, 3]);
    this.place(this.opening());
  }

  componentDidUpdate(previous: Props) {
    const {page, width, height} = this.props;
    const {camera} = page.state;
    if (camera !== previous.page.state.camera && camera !== this.written) this.place(this.state);
    else if (previous.width !== width || previous.height !== height) this.keepInSight();
  }

  componentWillUnmount() {
    this.zoomer?.detach();
  }

  private write({x, y, k}: Camera) {
    this.written = [Math.round(x), Math.round(y), Number(k.toPrecision(4))];
    this.props.page.adjust({camera: this.written});
  }

  private moveTo(camera: Camera) {
    this.zoomer?.moveTo(camera);
    this.write(camera);
  }

  private place(from: Camera) {
    const {camera} = this.props.page.state;
    this.isOnFocus = !camera;
    if (camera) this.zoomer?.moveTo({x: camera[0], y: camera[1], k: camera[2]});
    else this.moveTo(this.centred(from));
  }

  private centred(from: Camera): Camera {
    const {width, height, graph, focus} = this.props;
    const box: Box | undefined = this.drawingOf(graph).boxes[focus];
    if (!box || (this.props.isInset && this.fitted().k >= LEGIBLE)) return this.opening();
    const k = Math.max(from.k, CLOSE);
    return {k, x: width / 2 - k * (box.x + box.width / 2), y: height / 2 - k * (box.y + box.height / 2)};
  }

  /** The pane has opened or closed, and may have covered the selection. */
  private keepInSight() {
    const {width, height, graph, current} = this.props;
    const {x, y, k} = this.state;
    const box: Box | undefined = this.drawingOf(graph).boxes[current];
    if (this.isOnFocus && this.props.focus >= 0) return this.moveTo(this.centred(this.state));
    if (!box) return;
    const along = (shift: number, start: number, size: number, view: number) =>
      Math.min(Math.max(shift, MARGIN - k * start), view - MARGIN - k * (start + size));
    this.moveTo({k, x: along(x, box.x, box.width, width), y: along(y, box.y, box.height, height)});
  }

  private fitted(): Camera {
    const {width, height} = this.drawingOf(this.props.graph);
    const k = Math.min(1, roomIn(this.props).width / width, roomIn(this.props).height / height);
    return {
      k,
      x: MARGIN + (roomIn(this.props).width - k * width) / 2,
      y: (this.props.height - k * (height - ABOVE_TOP * 1.5)) / 2,
    };
  }

  /** The whole graph if its names can then be read, or else its start. */
  private opening(): Camera {
    const fitted = this.fitted();
    if (fitted.k >= 0.75 * LEGIBLE) return fitted;
    const {boxes, width} = this.drawingOf(this.props.graph);
    const k = CLOSE;
    const centred = this.props.width / 2 - k * (boxes[0].x + boxes[0].width / 2);
    return {
      k,
      x: k * width > this.props.width ? Math.min(MARGIN, centred) : (this.props.width - k * width) / 2,
      y: MARGIN + ABOVE_TOP,
    };
  }

  /** What is in sight and a margin around it, kept for as long as it covers the view. */
  private drawnRegion({x, y, k}: Camera): Box {
    const [left, top, width, height] = [-x / k, -y / k, this.props.width / k, this.props.height / k];
    const old = this.region;
    const covers =
      old.x <= left &&
      old.y <= top &&
      old.x + old.width >= left + width &&
      old.y + old.height >= top + height;
    if (!covers || old.width > 4 * width) {
      this.region = {x: left - width / 2, y: top - height / 2, width: 2 * width, height: 2 * height};
    }
    return this.region;
  }

  private fit = () => {
    this.isOnFocus = false;
    this.moveTo(this.fitted());
  };

  private onKey = (event: KeyboardEvent) => {
    const {page, graph, current, toggleFold} = this.props;
    const along = (direction: number) => () => {
      const next = graph.nodes[current < 0 ? 0 : current + direction];
      if (next) page.adjust(next.selects);
    };
    const unfold = () => graph.nodes[current]?.fold >= 0 && toggleFold(graph.nodes[current].fold);
    onKeys({...this.zoomer?.keys, 0: this.fit, n: along(1), p: along(-1), Enter: unfold})(event);
  };

  render(props: Props, camera: Camera) {
    return (
      <div class="viewport">
        <svg
          {...{width: props.width, height: props.height, tabindex: 0}}
          role="application"
          aria-label="Graph. Arrows pan, plus and minus zoom, n and p select, Enter unfolds."
          onKeyDown={this.onKey}
        >
          <g class="camera" transform={`translate(${camera.x} ${camera.y}) scale(${camera.k})`}>
            <Scene
              {...props}
              drawing={this.drawingOf(props.graph)}
              region={this.drawnRegion(camera)}
              hasText={camera.k >= SMALLEST_TEXT}
            />
          </g>
        </svg>
        <div class="zoom-buttons">
          <IconButton name="plus" label="Zoom in" onClick={() => this.zoomer?.zoomIn()} />
          <IconButton name="minus" label="Zoom out" onClick={() => this.zoomer?.zoomOut()} />
          <IconButton name="fit" label="Fit the whole graph" onClick={this.fit} />
        </div>
      </div>
    );
  }
}
