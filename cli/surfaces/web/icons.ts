// The app's icon, four squares. Phones want it as PNG, which is drawn here because the program has no files beside it.
import { Buffer } from "node:buffer";
import { crc32, deflateSync } from "node:zlib";

/** On a canvas of 16 by 16. */
const SQUARES = [[1, 1, "6d7df7"], [9, 1, "6d7df7"], [1, 9, "6d7df7"], [9, 9, "2fb67c"]] as const;
const SIDE = 6;
export const BACKGROUND = "171a24";

export const SVG_ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">${
  SQUARES.map(([x, y, colour]) => `<path fill="#${colour}" d="M${x} ${y}h${SIDE}v${SIDE}H${x}z"/>`).join("")
}</svg>`;

function uint32(value: number): Buffer {
  return Buffer.from(value.toString(16).padStart(8, "0"), "hex");
}

function chunk(type: string, data: Uint8Array): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

/** A phone crops an icon to its own shape, so it has a margin. Of a badge it shows only the outline. */
export function pngIcon(size: number, { isBadge = false } = {}): Uint8Array {
  const margin = isBadge ? 0 : 5;
  const pixelAt = (unit: number): number => Math.round((unit + margin) * size / (16 + 2 * margin));
  const rows = Array.from({ length: size }, (_, y) => {
    const row = Buffer.alloc(size * 4, isBadge ? "00" : `${BACKGROUND}ff`, "hex");
    for (const [left, top, colour] of SQUARES) {
      if (y < pixelAt(top) || y >= pixelAt(top + SIDE)) continue;
      row.fill(`${colour}ff`, pixelAt(left) * 4, pixelAt(left + SIDE) * 4, "hex");
    }
    // Each row starts with its filter, and 0 is none.
    return Buffer.concat([Buffer.of(0), row]);
  });
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    // 8 bits for each of red, green, blue and alpha.
    chunk("IHDR", Buffer.concat([uint32(size), uint32(size), Buffer.of(8, 6, 0, 0, 0)])),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.of()),
  ]);
}
