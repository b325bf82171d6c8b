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
/** How far from its spot a label may stand. One that is not beside it gets a line. */
const DISTANCES = [0, 14, 30, 50, 75, 105, 140];
const SLANT = Math.SQRT1_2;
const DIRECTIONS = [
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
  [SLANT, SLANT],
  [-SLANT, SLANT],
  [SLANT, -SLANT],
  [-SLANT, -SLANT],
];

/** Its centre, and the line from its spot if it needs one. */
export interface Label {
  x: number;
  y: number;
  leader?: string;
}

function touch(a: Rectangle, b: Rectangle): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

export function around(x: number, y: number, halfWidth: number, halfHeight = HALF_LINE): Rectangle {
  return {left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight};
}

/** Gives a function that finds the nearest room for a label, clear of the spots, of `taken` and of earlier labels. */
export function labelPlacer(frame: Rectangle, spots: Spot[], taken: Rectangle[]) {
  const blocked = [...taken, ...spots.map(({x, y, radius}) => around(x, y, radius, radius))];
  const labels: Rectangle[] = [];
  const isFree = (box: Rectangle) =>
    box.left >= frame.left &&
    box.right <= frame.right &&
    box.top >= frame.top &&
    box.bottom <= frame.bottom &&
    !blocked.some((other) => touch(box, other));
  return (spot: Spot, width: number): Label | undefined => {
    for (const distance of DISTANCES) {
      for (const [across, down] of DIRECTIONS) {
        const along = (length: number) => [spot.x + across * length, spot.y + down * length];
        const [endX, endY] = along(spot.radius + GAP + distance);
        const x = across
          ? endX + (Math.sign(across) * width) / 2
          : Math.max(frame.left + width / 2, Math.min(frame.right - width / 2, endX));
        const y = across ? endY : endY + down * HALF_LINE;
        const box = around(x, y, width / 2);
        const line = Array.from({length: Math.ceil(distance / HALF_LINE)}, (_, piece) => {
          const [pieceX, pieceY] = along(spot.radius + piece * HALF_LINE);
          return around(pieceX, pieceY, 1, 1);
        });
        if (!isFree(box) || line.some((piece) => labels.some((label) => touch(piece, label)))) continue;
        labels.push(box);
        blocked.push(box, ...line);
        return {x, y, leader: distance ? `M${along(0.8 * spot.radius)}L${endX},${endY}` : undefined};
      }
    }
  };
}

export function PointName({label: {x, y, leader}, name}: {label: Label; name: string}) {
  return (
    <>
      {leader && <path class="leader" d={leader} />}
      <text class="point-name name" x={x} y={y} dy="0.32em" text-anchor="middle">
        {name}
      </text>
    </>
  );
}
