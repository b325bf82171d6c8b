import {Component} from "preact";
import type {Inference, Stretch, Timeline} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../selection";
import {IconButton} from "../../ui/icons";
import {memo} from "../../ui/memo";
import {Swatch} from "../../ui/parts";
import {showTip} from "../../ui/tooltip";
import {Zoomer} from "../../ui/zoom";
import {OVERVIEW_HEIGHT, paintOverview, paintTracks, TRACK_HEIGHT, trackTops} from "./paint";
import {buildTracks, hasWorkIn, phaseSpans, spanSelects, spansWithin, spanTip} from "./tracks";
import type {Span, Track} from "./tracks";

const SHORTEST_VIEW_NS = 1000;
const REACH_PIXELS = 3;

interface Props {
  page: Page;
  timeline: Timeline;
  width: number;
}

const tracksOf = memo(buildTracks);

function stretchOf({start, duration}: Inference): Stretch {
  return {start, end: start + duration};
}

export class TimelineChart extends Component<Props, Stretch> {
  state = {start: 0, end: this.props.timeline.end};
  private zoomer?: Zoomer;
  /** An inference that was selected here, and so is in sight already. */
  private clicked: number | undefined;

  /** Idle rows are left out. Those that come into sight stay until the next jump, so that panning is steady. */
  private readonly shownTracks = new Set<Track>();

  componentDidMount() {
    const {page, timeline} = this.props;
    this.zoomer = new Zoomer(this.canvases()[1], ({x, k}) => {
      const perPixel = timeline.end / (k * this.props.width);
      this.setState({start: -x * perPixel, end: (this.props.width - x) * perPixel});
    });
    this.show(this.state);
    this.showInference(this.nearest(page.selection.inference ?? timeline.typical));
  }

  componentDidUpdate(previous: Props) {
    const {inference} = this.props.page.selection;
    this.paint();
    if (previous.width !== this.props.width) this.show(this.state);
    if (inference != null && inference !== previous.page.selection.inference && inference !== this.clicked) {
      this.showInference(this.nearest(inference));
    }
    this.clicked = undefined;
  }

  componentWillUnmount() {
    this.zoomer?.detach();
  }

  private canvases(): HTMLCanvasElement[] {
    return [...(this.base as Element).querySelectorAll("canvas")];
  }

  private tracks() {
    const {page, timeline} = this.props;
    const all = tracksOf(page.report, timeline, page.hottestMs);
    for (const track of all) if (hasWorkIn(track, this.state, timeline.end)) this.shownTracks.add(track);
    return all.filter((track) => this.shownTracks.has(track));
  }

  private paint() {
    const {page, timeline, width} = this.props;
    const [overview, detail] = this.canvases();
    paintOverview(overview, timeline, phaseSpans(page.report), width);
    paintTracks(detail, page, this.tracks(), width, this.state);
  }

  private nearest(id: number): Inference | undefined {
    return id < 0 ? undefined : this.props.timeline.inferences.find((inference) => inference.id >= id);
  }

  private show({start, end}: Stretch, margin = 0) {
    const {timeline, width} = this.props;
    const span = Math.min(timeline.end, Math.max(SHORTEST_VIEW_NS, (end - start) * (1 + 2 * margin)));
    const left = Math.max(0, Math.min(timeline.end - span, (start + end - span) / 2));
    const bounds: [[number, number], [number, number]] = [
      [0, 0],
      [width, 0],
    ];
    this.zoomer?.behaviour
      .scaleExtent([1, Math.max(1, timeline.end / SHORTEST_VIEW_NS)])
      .extent(bounds)
      .translateExtent(bounds);
    this.zoomer?.moveTo({k: timeline.end / span, x: (-left / span) * width, y: 0});
    this.shownTracks.clear();
  }

  private showInference(inference: Inference | undefined) {
    if (inference) this.show(stretchOf(inference), 0.02);
  }

  private showAll = () => this.show({start: 0, end: this.props.timeline.end});

  private step(direction: number) {
    const {inferences} = this.props.timeline;
    const middle = (this.state.start + this.state.end) / 2;
    const selected = inferences.findIndex(({id}) => id === this.props.page.selection.inference);
    const current =
      selected >= 0 ? selected : inferences.findIndex(({start, duration}) => start + duration >= middle);
    const next: Inference | undefined = inferences[(current < 0 ? inferences.length : current) + direction];
    if (next) this.props.page.select({inference: next.id});
  }

  private spanAt({offsetX, offsetY}: MouseEvent): Span | undefined {
    const tracks = this.tracks();
    const track =
      tracks[trackTops(tracks).findIndex((top) => top <= offsetY && offsetY < top + TRACK_HEIGHT)];
    if (!track) return undefined;
    const perPixel = (this.state.end - this.state.start) / this.props.width;
    const time = this.state.start + offsetX * perPixel;
    const [first, end] = spansWithin(track, {
      start: time - REACH_PIXELS * perPixel,
      end: time + REACH_PIXELS * perPixel,
    });
    const distance = (span: Span) => Math.max(0, span.start - time, time - span.end);
    return track.spans
      .slice(first, end)
      .reduce<Span | undefined>(
        (best, span) => (best && distance(best) < distance(span) ? best : span),
        undefined,
      );
  }

  private onHover = (event: MouseEvent) => {
    const span = !event.buttons && this.spanAt(event);
    if (span) showTip(spanTip(this.props.page.report, span), event.clientX, event.clientY);
  };

  private onClick = (event: MouseEvent) => {
    const span = this.spanAt(event);
    if (!span) return;
    this.clicked = span.inference;
    this.props.page.select(spanSelects(span));
  };

  private onDoubleClick = (event: MouseEvent) => {
    const span = this.spanAt(event);
    if (span) this.show(span, 0.1);
  };

  private onOverview = (event: MouseEvent) => {
    if (!event.buttons) return;
    const time = (event.offsetX / this.props.width) * this.props.timeline.end;
    const half = (this.state.end - this.state.start) / 2;
    this.show({start: time - half, end: time + half});
  };

  private toolbar() {
    const {page, timeline} = this.props;
    const typical = this.nearest(timeline.typical);
    const showTypical = () => {
      page.select({inference: timeline.typical});
      this.showInference(typical);
    };
    return (
      <div class="toolbar">
        <div class="segments">
          <button onClick={this.showAll}>Whole trace</button>
          {typical && <button onClick={showTypical}>Typical inference</button>}
        </div>
        <div class="button-row">
          {typical && <IconButton name="previous" label="Previous inference" onClick={() => this.step(-1)} />}
          {typical && <IconButton name="next" label="Next inference" onClick={() => this.step(1)} />}
          <IconButton name="plus" label="Zoom in" onClick={() => this.zoomer?.zoomIn()} />
          <IconButton name="minus" label="Zoom out" onClick={() => this.zoomer?.zoomOut()} />
        </div>
        <span class="status" role="status">
          {format.duration(this.state.end - this.state.start)} of {format.duration(timeline.end)}
        </span>
      </div>
    );
  }

  render({page, timeline, width}: Props, {start, end}: Stretch) {
    const percent = (time: number) => `${(100 * time) / timeline.end}%`;
    return (
      <div>
        <div class="overview">
          <canvas
            role="img"
            aria-label="The whole trace"
            style={{width, height: OVERVIEW_HEIGHT}}
            onPointerDown={this.onOverview}
            onPointerMove={this.onOverview}
          />
          <i style={{left: percent(start), width: percent(end - start)}} />
        </div>
        <div class="phases">
          {phaseSpans(page.report)
            .slice(0, 12)
            .map((phase, index) => (
              <button
                data-tip={page.report.profile.trace?.phases[index]?.evidence}
                onClick={() => this.show(phase, 0.02)}
              >
                <Swatch colour={`var(--${phase.colour})`}>
                  {phase.name} <span class="muted">{format.duration(phase.end - phase.start)}</span>
                </Swatch>
              </button>
            ))}
        </div>
        {this.toolbar()}
        <canvas
          class="tracks"
          role="application"
          aria-label="Timeline. Arrows pan, plus and minus zoom."
          tabIndex={0}
          style={{width, height: trackTops(this.tracks()).pop()}}
          onKeyDown={(event) => this.zoomer?.onKey(event, this.showAll)}
          onPointerMove={this.onHover}
          onClick={this.onClick}
          onDblClick={this.onDoubleClick}
        />
      </div>
    );
  }
}
