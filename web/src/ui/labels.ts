// Finds room for the names of a chart's points.

export interface Rectangle {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

export interface Spot {
  x: number;
  y: number;
  radius: number;
}

const HALF_LINE = 8;
const GAP = 4;

function touch(a: Rectangle, b: Rectangle): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

export function around(x: number, y: number, halfWidth: number, halfHeight = HALF_LINE): Rectangle {
  return {left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight};
}

/** Gives a function that finds the centre for a label, clear of the spots, of `taken` and of earlier labels. */
export function labelPlacer(frame: Rectangle, spots: Spot[], taken: Rectangle[]) {
  const blocked = [...taken, ...spots.map(({x, y, radius}) => around(x, y, radius, radius))];
  return ({x, y, radius}: Spot, width: number): {x: number; y: number} | undefined => {
    const [across, down] = [radius + GAP + width / 2, radius + GAP + HALF_LINE];
    const inside = Math.max(frame.left + width / 2, Math.min(frame.right - width / 2, x));
    const place = [
      {x: x + across, y},
      {x: inside, y: y + down},
      {x: x - across, y},
      {x: inside, y: y - down},
    ].find((centre) => {
      const box = around(centre.x, centre.y, width / 2);
      const fits =
        box.left >= frame.left &&
        box.right <= frame.right &&
        box.top >= frame.top &&
        box.bottom <= frame.bottom;
      return fits && !blocked.some((other) => touch(box, other));
    });
    if (place) blocked.push(around(place.x, place.y, width / 2));
    return place;
  };
}
