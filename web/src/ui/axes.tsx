// The frame of a chart with linear axes.
import {scaleLinear} from "d3-scale";
import * as format from "../format";
import type {Size} from "./sized";

export const MARGIN = {top: 14, right: 14, bottom: 40, left: 56};

export interface Axis {
  scale: (value: number) => number;
  ticks: [number, string][];
}

function linearAxis(domain: number[], pixels: number[], spacing: number, isWhole: boolean): Axis {
  const scale = scaleLinear().domain(domain).range(pixels);
  const count = Math.max(2, Math.abs(pixels[1] - pixels[0]) / spacing);
  const label = isWhole ? format.count : scale.tickFormat(count);
  const values = scale.ticks(count).filter((value) => !isWhole || Number.isInteger(value));
  return {scale, ticks: values.map((value) => [value, label(value)])};
}

export function xAxis(domain: number[], {width}: Size, isWhole = false): Axis {
  return linearAxis(domain, [MARGIN.left, width - MARGIN.right], 110, isWhole);
}

export function yAxis(domain: number[], {height}: Size, isWhole = false): Axis {
  return linearAxis(domain, [height - MARGIN.bottom, MARGIN.top], 55, isWhole);
}

export function Axes({x, y, size, title}: {x: Axis; y: Axis; size: Size; title: string}) {
  const floor = size.height - MARGIN.bottom;
  const fits = ([value, label]: [number, string]) => x.scale(value) + 3.5 * label.length < size.width;
  return (
    <g class="axes">
      {y.ticks.map(([value, label]) => [
        <path class="grid" d={`M${MARGIN.left} ${y.scale(value)}H${size.width - MARGIN.right}`} />,
        <text class="tick" x={MARGIN.left - 8} y={y.scale(value)} dy="0.32em" text-anchor="end">
          {label}
        </text>,
      ])}
      <path class="bracket" d={`M${MARGIN.left} ${floor}H${size.width - MARGIN.right}`} />
      {x.ticks.filter(fits).map(([value, label]) => (
        <text class="tick" x={x.scale(value)} y={floor + 16} text-anchor="middle">
          {label}
        </text>
      ))}
      <text class="axis-title" x={(MARGIN.left + size.width) / 2} y={size.height - 4} text-anchor="middle">
        {title}
      </text>
    </g>
  );
}
