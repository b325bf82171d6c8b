const pen = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

/** The first of these texts that fits the width, at this weight and size of the page's font. */
export function firstThatFits(texts: string[], width: number, weightAndSize: string): string | undefined {
  pen.font = `${weightAndSize} ${getComputedStyle(document.body).fontFamily}`;
  return texts.find((text) => pen.measureText(text).width <= width);
}
