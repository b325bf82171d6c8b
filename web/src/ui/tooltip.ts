// One tooltip for the page. Any element gets it through `data-tip`, whose first line is the title.

const MARGIN = 14;
const tip = document.createElement("div");

export function hideTip(): void {
  tip.hidden = true;
}

export function showTip(text: string, x: number, y: number): void {
  tip.textContent = "";
  for (const line of text.split("\n").filter(Boolean)) {
    tip.appendChild(document.createElement("div")).textContent = line;
  }
  tip.hidden = false;
  const left = Math.max(4, Math.min(x + MARGIN, innerWidth - tip.offsetWidth - 4));
  const fitsBelow = y + MARGIN + tip.offsetHeight < innerHeight;
  tip.style.transform = `translate(${left}px, ${fitsBelow ? y + MARGIN : y - MARGIN - tip.offsetHeight}px)`;
}

export function watchTips(): void {
  tip.className = "tooltip";
  hideTip();
  document.body.appendChild(tip);
  // In the capturing phase, so that a chart's own handler has the last word.
  addEventListener(
    "pointermove",
    (event) => {
      const text = (event.target as Element).closest?.("[data-tip]")?.getAttribute("data-tip");
      if (text && !event.buttons) showTip(text, event.clientX, event.clientY);
      else hideTip();
    },
    true,
  );
  addEventListener("focusin", ({target}) => {
    const focused = target as Element;
    const text = focused.matches(":focus-visible") && focused.getAttribute("data-tip");
    const {left, bottom} = focused.getBoundingClientRect();
    if (text) showTip(text, left, bottom - MARGIN + 4);
  });
  addEventListener("focusout", hideTip);
  addEventListener("scroll", hideTip, true);
  addEventListener("wheel", hideTip, {capture: true, passive: true});
  document.documentElement.addEventListener("pointerleave", hideTip);
}
