import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { frameLine, linesOf, MARK, readFrame } from "./protocol.ts";

async function framesIn(bytes, pieceSize) {
  const pieces = Array.from(
    { length: Math.ceil(bytes.length / pieceSize) },
    (_, at) => bytes.subarray(at * pieceSize, (at + 1) * pieceSize),
  );
  return (await Array.fromAsync(linesOf(ReadableStream.from(pieces)))).flatMap((line) => readFrame(line).frame ?? []);
}

Deno.test("frames come whole through any noise and any pieces, and one that is cut short never comes", () =>
  holds(fc.asyncProperty(
    fc.array(fc.tuple(awkwardText, awkwardText), { minLength: 1 }),
    fc.integer({ min: 1, max: 40 }),
    async (pairs, pieceSize) => {
      const frames = pairs.map(([, text]) => ({ notice: `${text}${MARK}{}` }));
      const bytes = new TextEncoder().encode(pairs.map(([noise], at) => noise + frameLine(frames[at])).join(""));
      assert.deepEqual(await framesIn(bytes, pieceSize), frames);
      assert.deepEqual(await framesIn(bytes.subarray(0, -1), pieceSize), frames.slice(0, -1));
    },
  )));
