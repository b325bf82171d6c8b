import {notePaths} from "./origin";
import type {Report} from "./report";

export function embeddedText(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

export async function loadReport(): Promise<Report> {
  const packed = atob(embeddedText("data"));
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const report = (await new Response(inflated).json()) as Report;
  notePaths(report);
  return report;
}
