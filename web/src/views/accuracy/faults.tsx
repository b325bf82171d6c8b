// The nodes that a check of accuracy blamed.
import type {Report} from "../../data/report";
import type {Cause} from "../../data/profile";
import * as format from "../../format";
import {Figure} from "../../ui/figures";

/** To blame, or kept in FP32 for the sake of one that is. */
export type Fault = "culprit" | "kept";

export function faultAmong({profile}: Report, nodes: string[]): Fault | null {
  const fix = profile.accuracy?.fix;
  if (fix?.causes.some(({node}) => nodes.includes(node))) return "culprit";
  return fix?.keep_fp32.some((node) => nodes.includes(node)) ? "kept" : null;
}

export function FaultInWords({cause}: {cause: Cause}) {
  const value = (
    <Figure of={cause} field="value" as={cause.cause === "accumulation" ? format.percent : format.figure} />
  );
  if (cause.cause === "overflow") return <>Overflows: it reaches {value}, beyond what FP16 can hold.</>;
  if (cause.cause === "underflow") return <>Underflows: it stays below {value}, where FP16 loses digits.</>;
  return <>Accumulates error: its output is {value} further off than its inputs.</>;
}
