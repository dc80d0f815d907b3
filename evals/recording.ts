// Records `agentgrid demo` in a real terminal, as docs/demo.svg: `sh evals/run.sh run -A evals/recording.ts`
import { Terminal } from "../tests/support/terminal.ts";
import { REPOSITORY, until, World } from "../tests/support/world.ts";

const [COLUMNS, ROWS, CELL, LINE, MARGIN] = [124, 26, 7.8, 18, 14];
const LAST_FRAME_MS = 6000;
/** By the numbers of the terminal's escapes. */
const COLOURS = {
  2: "#8b94b3",
  31: "#f7768e",
  32: "#9ece6a",
  33: "#e0af68",
  34: "#7aa2f7",
  36: "#7dcfff",
  90: "#8b94b3",
};

function spansOf(line) {
  let fill;
  // deno-lint-ignore no-control-regex
  return line.split(/\x1b\[([\d;]*)m/).map((part, at) => {
    if (at % 2) return void (fill = part.split(";").map((code) => COLOURS[code]).findLast(Boolean));
    const text = part.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return fill && text ? `<tspan fill="${fill}">${text}</tspan>` : text;
  }).join("");
}

await using world = new World();
const terminal = await Terminal.open(world, { width: COLUMNS, height: ROWS, env: { PS1: "ready> " } });
await terminal.enter("clear; agentgrid demo");
await terminal.untilScreen(/overnight run/);
const began = performance.now();
/** How many lines there were from each moment on. */
const frames = [];
let lines;
await until("the demo ends", async () => {
  lines = (await terminal.screen("-e", "-S", "-")).trimEnd().split("\n");
  lines = lines.slice(lines.findLastIndex((line) => line.includes("overnight run")));
  const isOver = lines.at(-1).includes("ready>") && lines.pop() !== undefined;
  if (lines.length !== frames.at(-1)?.count) {
    frames.push({ at: frames.length && performance.now() - began, count: lines.length });
  }
  return isOver;
}, 180_000);

const totalMs = frames.at(-1).at + LAST_FRAME_MS;
const keyframes = (name, rowsOf) =>
  `@keyframes ${name}{${
    frames.map(({ at, count }) =>
      `${(100 * at / totalMs).toFixed(2)}%{transform:translateY(${rowsOf(count) * LINE}px)}`
    ).join("")
  }100%{transform:translateY(${rowsOf(lines.length) * LINE}px)}}.${name}{animation:${name} ${
    Math.round(totalMs)
  }ms step-end infinite}`;
const [width, height] = [Math.ceil(COLUMNS * CELL) + 2 * MARGIN, ROWS * LINE + 2 * MARGIN];
Deno.writeTextFileSync(
  `${REPOSITORY}/docs/demo.svg`,
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="ui-monospace,Menlo,'DejaVu Sans Mono',monospace" font-size="13" fill="#c0caf5">
<style>text{white-space:pre}${keyframes("scroll", (count) => Math.min(0, ROWS - count))}${
    keyframes("cover", (count) => Math.min(count, ROWS))
  }</style>
<rect width="100%" height="100%" rx="8" fill="#1a1b26"/>
<svg x="${MARGIN}" y="${MARGIN}" height="${ROWS * LINE}"><g class="scroll">
${lines.map((line, at) => `<text y="${(at + 1) * LINE - 5}" xml:space="preserve">${spansOf(line)}</text>`).join("\n")}
</g><rect class="cover" y="0" width="${width - 3 * MARGIN}" height="${
    ROWS * LINE
  }" fill="#1a1b26" transform="translate(0 ${ROWS * LINE})"/></svg>
</svg>
`,
);
