import { openPage } from "../../tests/support/browser.ts";
import { openGrid } from "../../tests/support/programs.ts";
import { serve } from "../../tests/support/web.ts";
import { World } from "../../tests/support/world.ts";
import { Stage } from "../support/stage.ts";
import { compare, percentile, printFigure } from "./measure.ts";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** When the page next changes so that its first terminal's tile matches, and how long after the last key that is. */
function whenShown(page, pattern) {
  return page.evaluateHandle((source) => {
    const tile = document.querySelector(".tile");
    let keyAt;
    addEventListener("keydown", (event) => keyAt = event.timeStamp, { once: true, capture: true });
    const shown = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (
          !new RegExp(source).test(
            tile.querySelector("header").textContent + tile.querySelector(".xterm-rows").textContent,
          )
        ) return;
        observer.disconnect();
        resolve({ at: Date.now(), sinceKey: performance.now() - keyAt });
      });
      observer.observe(tile, { subtree: true, childList: true, characterData: true });
    });
    return { shown };
  }, pattern).then((handle) => () => handle.evaluate(({ shown }) => shown));
}

async function echoMs(page, letter) {
  const delays = [];
  for (let count = 1; count <= 25; count++) {
    const shown = await whenShown(page, `${letter}{${count}}`);
    await page.keyboard.press(letter);
    delays.push((await shown()).sinceKey);
    await pause(83);
  }
  await page.keyboard.press("Enter");
  return percentile(delays, 0.5);
}

/** A Claude Code conversation, lengthened with copies of its own last prompt and reply. */
async function conversationOf(stage, pane, messages) {
  await stage.send(pane, "word-last", "--wait");
  const { id, conversation } = await stage.status(pane);
  const [{ name }] = Deno.readDirSync(`${stage.home}/.claude/projects`);
  const path = `${stage.home}/.claude/projects/${name}/${conversation}.jsonl`;
  const said = Deno.readTextFileSync(path).split("\n").filter((line) =>
    /^(user|assistant)$/.test(JSON.parse(line || "{}").type)
  );
  const text = "Some **words** about `code`, as long as a short reply is. ".repeat(8);
  const copies = Array.from(
    { length: messages - 2 },
    (_, at) =>
      said.at(at % 2 - 2).replaceAll("word-last", `${text}${at === messages - 3 ? "word-end" : at}`)
        .replace(/"(uuid|id)":"[^"]*"/g, (_, key) => `"${key}":"${crypto.randomUUID()}"`),
  );
  Deno.writeTextFileSync(path, `${copies.join("\n")}\n`, { append: true });
  return id;
}

/** From following a link to the last message being on the page. */
export async function webConversation() {
  await using stage = new Stage();
  const [first, second] = await stage.open("1x2", "claude");
  const [short, long] = [await conversationOf(stage, first.pane, 50), await conversationOf(stage, second.pane, 5000)];
  await using server = await serve(stage);
  await using page = await openPage(stage, server);
  async function open(id) {
    await page.visit("inbox");
    await page.shows("At rest");
    return await page.evaluate(async (id) => {
      const startedAt = performance.now();
      location.hash = `#/agent/${id}`;
      do await new Promise(requestAnimationFrame); while (!document.body.textContent.includes("word-end"));
      await new Promise(requestAnimationFrame);
      return performance.now() - startedAt;
    }, id);
  }
  const ways = { ours: () => open(long), bare: () => open(short) };
  await compare("opening 5,000 messages, against 50", { target: 2, rounds: 9, ...ways });
}

export async function webApp() {
  await using world = new World();
  await openGrid(world, "4x4", "cat");
  const [{ pane }] = (await world.json(["status"])).panes;
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "terminals", viewport: { width: 1600, height: 1100 } });
  await page.locator(".screen").first().click();
  await pause(2000);
  const echo = await echoMs(page, "x");
  printFigure("key echo with 16 terminals, median", `${echo.toFixed(0)} ms`, "target 50 ms", echo < 50);

  const delays = [];
  for (let round = 0; round < 20; round++) {
    const shown = await whenShown(page, round % 2 ? "working" : "waiting");
    const startedAt = Date.now();
    await world.json(["report", round % 2 ? "running" : "needs-input"], await world.inside(pane));
    delays.push((await shown()).at - startedAt);
    await pause(200);
  }
  const slowest = percentile(delays, 0.95);
  printFigure("from starting `report` to the page, p95", `${slowest} ms`, "target 300 ms", slowest < 300);

  const megabytes = () => Number(/VmRSS:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${server.pid}/status`))[1]) / 1024;
  await world.json(["add", "seq 100000000000"]);
  await pause(60_000);
  const before = megabytes();
  const flooded = await echoMs(page, "z");
  await pause(240_000);
  printFigure("key echo beside a flood, median", `${flooded.toFixed(0)} ms`, "frozen is over 250 ms", flooded < 250);
  const after = megabytes();
  printFigure(
    "the server after 5 min of it, against 1 min",
    `${(after / before).toFixed(2)}x`,
    `target 1.2x; ${after.toFixed(0)} MB`,
    after / before < 1.2,
  );
}
