import { openPage } from "../../tests/support/browser.ts";
import { makeRepository, put, start } from "../../tests/support/repository.ts";
import { serve } from "../../tests/support/web.ts";
import { World } from "../../tests/support/world.ts";
import { compare } from "./measure.ts";

const SIZES = { small: 10, large: 300 };

function filesFor(name, count, word) {
  const text = (file) =>
    Array.from({ length: 80 }, (_, at) => `export const value${at} = ${at % 2 ? word : "kept"}("${file}", ${at});\n`);
  return Object.fromEntries(
    Array.from({ length: count }, (_, at) => [`${name}/${String(at).padStart(3, "0")}.ts`, text(at).join("")]),
  );
}

/** From an action in the page to the frame after the one in which `selector` matches. */
function timeInPage(page, action, argument, selector) {
  return page.evaluate(`(async () => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    await frame();
    const startedAt = performance.now();
    (${action})(${JSON.stringify(argument)});
    while (!document.querySelector(${JSON.stringify(selector)})) await frame();
    await frame();
    return performance.now() - startedAt;
  })()`);
}

export async function webReview() {
  await using world = new World();
  const sizes = Object.entries(SIZES);
  await makeRepository(world, Object.assign({}, ...sizes.map(([name, count]) => filesFor(name, count, "before"))));
  const ids = {};
  for (const [name, count] of sizes) {
    const { id, worktree } = await start(world, name);
    put(worktree, filesFor(name, count, "after"));
    ids[name] = id;
  }
  await using server = await serve(world);
  await using page = await openPage(world, server);

  async function open(name) {
    await page.visit("changes/all");
    await page.getByRole("region", { name: "Worktrees" }).waitFor();
    return await timeInPage(page, (hash) => location.hash = hash, `#/changes/${ids[name]}`, ".line");
  }
  async function jump(name) {
    await open(name);
    const last = () => document.querySelector(".file-list button:last-child").click();
    return await timeInPage(page, last, null, ".file:last-child .line");
  }
  async function type(name) {
    await open(name);
    await page.locator("button.number").first().click();
    await page.locator(".comment textarea:focus").waitFor();
    return await timeInPage(page, () => document.execCommand("insertText", false, "x"), null, ".comment");
  }
  for (const [what, measure, target] of [["open", open, 4], ["go to the last of", jump, 2], ["type in", type, 2]]) {
    const sides = { ours: () => measure("large"), bare: () => measure("small") };
    await compare(`${what} 300 files, against 10`, { target, rounds: 5, ...sides });
  }
}
