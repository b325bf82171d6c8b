import {Component} from "preact";
import type {ComponentChildren} from "preact";

export interface Size {
  width: number;
  height: number;
}

interface Props {
  class: string;
  draw: (size: Size) => ComponentChildren;
}

/** A box that CSS sizes, with content drawn to fit it. */
export class Sized extends Component<Props, Size> {
  state = {width: 0, height: 0};
  private readonly observer = new ResizeObserver(() => this.measure());

  componentDidMount() {
    // At once, and not a frame later when the observer first reports.
    this.measure();
    this.observer.observe(this.base as Element);
  }

  componentWillUnmount() {
    this.observer.disconnect();
  }

  private measure() {
    const {clientWidth: width, clientHeight: height} = this.base as Element;
    if (width !== this.state.width || height !== this.state.height) this.setState({width, height});
  }

  render(props: Props, {width, height}: Size) {
    return <div class={`sized ${props.class}`}>{width > 0 && props.draw({width, height})}</div>;
  }
}
