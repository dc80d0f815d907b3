// Properties of the small parsers that have no test file beside them.
import fc from "fast-check";
import assert from "node:assert/strict";
import { parseScreen } from "../cli/agents/screen.ts";
import { hubUrlFrom } from "../cli/network/connect.ts";
import { withoutSecrets } from "../cli/platform/secrets.ts";
import { parseDuration } from "../cli/platform/duration.ts";
import { parseSize } from "../cli/terminal/windows/create.ts";
import { awkwardText, holds } from "./support/properties.ts";

const madeOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });

/** Undefined if it is refused as wrong usage. */
function unlessRefused(parse, text) {
  try {
    return parse(text);
  } catch (error) {
    assert.equal(error.code, "usage");
  }
}

Deno.test("a size is refused, or has room for its panes within 10x10", () => {
  holds(
    fc.property(madeOf(..."0129xX× .-e", "10", "0x"), (text) => {
      const size = unlessRefused(parseSize, text);
      if (!size) return;
      const { shape: { rows, columns }, count } = size;
      assert(count >= 1 && count <= rows * columns && Math.max(rows, columns) <= 10);
      assert.match(text, /^\s*\d+([x×]\d+)?\s*$/i);
      if (/[x×]/i.test(text)) assert.deepEqual([rows, columns], text.split(/[x×]/i).map(Number));
    }),
    2000,
  );
  for (const text of ["0x2", "1e1", "2.0"]) assert.equal(unlessRefused(parseSize, text), undefined, text);
});

Deno.test("a length of time is its number times its unit, or nothing", () => {
  const units = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, "": 86_400_000 };
  holds(fc.property(fc.nat(9999), fc.constantFrom(...Object.keys(units)), (amount, unit) => {
    assert.equal(parseDuration(` ${amount}${unit.toUpperCase()}\n`), amount * units[unit]);
  }));
  holds(fc.property(madeOf(..."019. -edhx"), (text) => (parseDuration(text) ?? 0) >= 0));
});

Deno.test("a screen's lines are its text whatever the styles, and what is typed is all but the dim", () => {
  const run = fc.record({
    text: madeOf("a", "日", " ", "\n", "[", "m"),
    style: fc.constantFrom("0", "2", "38;5;2", "1"),
  });
  holds(fc.property(fc.array(run), (runs) => {
    const { lines, typed } = parseScreen(`${runs.map(({ text, style }) => `\x1b[0;${style}m${text}`).join("")}\n`, {
      height: 5,
    });
    const linesOf = (texts) => texts.join("").split("\n").map((line) => line.trimEnd());
    assert.deepEqual(lines, linesOf(runs.map(({ text }) => text)));
    assert.deepEqual(typed, linesOf(runs.map(({ text, style }) => style === "2" ? text.replace(/./g, " ") : text)));
  }));
});

Deno.test("a named secret is gone from a line, whatever stands around it", () => {
  const form = fc.constantFrom("API_KEY=@", "--token @", "--password='@ x'", '{"secret": "@"}', "https://me:@@host");
  holds(fc.property(awkwardText, form, awkwardText, (before, form, after) => {
    const line = `${before} ${form.replace("@", "hunter22")} ${after}`;
    assert(!withoutSecrets(line).includes("hunter22"), line);
  }));
});

Deno.test("a hub's address is refused, or is an origin that reads the same again", () => {
  holds(
    fc.property(fc.constantFrom("http://", "HTTPS://", "ftp://", ""), madeOf(..."hA./:@?#8 "), (scheme, rest) => {
      const url = unlessRefused(hubUrlFrom, scheme + rest);
      if (url) assert(/^https?:\/\/[^/@?#\s]+$/.test(url) && hubUrlFrom(url) === url, url);
    }),
    1000,
  );
});
