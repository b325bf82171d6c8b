import {Component} from "preact";
import {IconButton} from "../../ui/icons";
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

interface Props extends Size, Omit<SceneProps, "drawing" | "region" | "hasText"> {
  /** The node to bring into sight whenever this object changes; -1 for the whole graph. */
  focus: {node: number};
}

export class Viewport extends Component<Props, Camera> {
  state = {x: 0, y: 0, k: 1};
  private zoomer?: Zoomer;
  private region: Box = {x: 0, y: 0, width: 0, height: 0};
  // The size is left out of the key: nodes must not jump when the detail pane opens.
  private readonly drawingOf = memo((graph: Graph) =>
    drawInColumns(layerGraph(graph.nodes, graph.links), this.room()),
  );

  componentDidMount() {
    this.zoomer = new Zoomer((this.base as Element).firstElementChild as Element, ({x, y, k}) =>
      this.setState({x, y, k}),
    );
    this.zoomer.behaviour.scaleExtent([0.005, 3]);
    this.showFocus(this.opening());
  }

  componentDidUpdate(previous: Props) {
    const {focus, width, height} = this.props;
    if (previous.focus !== focus) this.showFocus(focus.node < 0 ? this.opening() : this.state);
    else if (previous.width !== width || previous.height !== height) this.showFocus(this.state);
  }

  componentWillUnmount() {
    this.zoomer?.detach();
  }

  private room(): Size {
    return {
      width: this.props.width - 2 * MARGIN - BUTTONS_WIDTH,
      height: this.props.height - 2 * MARGIN - ABOVE_TOP / 2,
    };
  }

  private fitted(): Camera {
    const {width, height} = this.drawingOf(this.props.graph);
    const k = Math.min(1, this.room().width / width, this.room().height / height);
    return {
      k,
      x: MARGIN + (this.room().width - k * width) / 2,
      y: (this.props.height - k * (height - ABOVE_TOP * 1.5)) / 2,
    };
  }

  /** The whole graph if its names can then be read, or else its start. */
  private opening(): Camera {
    const fitted = this.fitted();
    if (fitted.k >= 0.75 * LEGIBLE) return fitted;
    const {boxes, width} = this.drawingOf(this.props.graph);
    const k = 0.8;
    const centred = this.props.width / 2 - k * (boxes[0].x + boxes[0].width / 2);
    return {
      k,
      x: k * width > this.props.width ? Math.min(MARGIN, centred) : (this.props.width - k * width) / 2,
      y: MARGIN + ABOVE_TOP,
    };
  }

  private showFocus(camera: Camera) {
    const {width, height, graph, focus} = this.props;
    const box: Box | undefined = this.drawingOf(graph).boxes[focus.node];
    if (!box) return this.zoomer?.moveTo(camera);
    const k = camera.k < 0.75 * LEGIBLE ? 0.8 : camera.k;
    // Moves as little as it must if the node is near, and centres it if it is far.
    const along = (shift: number, start: number, size: number, view: number) => {
      const nearest = Math.min(Math.max(shift, MARGIN - k * start), view - MARGIN - k * (start + size));
      return k === camera.k && Math.abs(nearest - shift) < view / 2
        ? nearest
        : view / 2 - k * (start + size / 2);
    };
    this.zoomer?.moveTo({
      k,
      x: along(camera.x, box.x, box.width, width),
      y: along(camera.y, box.y, box.height, height),
    });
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

  private fit = () => this.zoomer?.moveTo(this.fitted());

  render(props: Props, camera: Camera) {
    return (
      <div class="viewport">
        <svg
          {...{width: props.width, height: props.height, tabindex: 0}}
          role="application"
          aria-label="Graph. Arrows pan, plus and minus zoom, j and k select."
          onKeyDown={(event) => this.zoomer?.onKey(event, this.fit)}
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
