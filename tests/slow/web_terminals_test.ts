import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { browserTest, openPage } from "../support/browser.ts";
import { openGrid, script } from "../support/programs.ts";
import { Terminal } from "../support/terminal.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

const panesOf = async (world) => (await world.json(["status"])).panes;

browserTest("a pane is opened, typed into, renamed, zoomed and closed, and the page outlives a restart", async () => {
  await using world = new World();
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "terminals" });
  await page.shows("No agent is running");
  assert(!page.url().includes("token"));
  for (const label of ["Agent 1", "Agent 2"]) {
    await page.press("New terminal");
    await page.press("Start");
    await page.getByRole("region", { name: label }).waitFor();
  }
  const tmuxState = () =>
    world.tmux("list-panes", "-a", "-F", "#{window_zoomed_flag} #{pane_active} #{session_attached}");
  const before = await tmuxState();
  await world.tmux("set", "-w", "synchronize-panes", "on");
  await page.locator(".screen").first().click();
  await page.keyboard.type("echo é$((6*7))x");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Enter");
  await page.shows(/^é42\s*$/);
  assert.doesNotMatch(await world.screen((await panesOf(world))[1].pane), /echo/);

  await page.getByRole("heading", { name: "Agent 1" }).dblclick();
  await page.getByLabel("Label", { exact: true }).fill("API");
  await page.keyboard.press("Enter");
  await page.press("Zoom API");
  assert.equal(await page.locator(".tile").count(), 1);
  assert.deepEqual(await tmuxState(), before);

  await server.stop();
  await page.shows("Reconnecting");
  await page.locator(".screen").click();
  await page.keyboard.type("x");
  await page.shows("was not sent");
  await using _again = await serve(world, ["--port", server.port]);
  await page.getByText("Reconnecting").waitFor({ state: "detached" });
  await page.locator(".screen").click();
  await page.keyboard.type("echo back$((1+1))\n");
  await page.shows(/^back2\s*$/);
  await page.press("Close API");
  await page.press("Close it");
  await until("one is left", async () => (await panesOf(world)).map(({ label }) => label).join() === "Agent 2");
});

browserTest("panes fit their tiles and follow a zoom, unless a tmux client is attached", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "cat");
  for (let count = 0; count < 3; count++) await world.json(["add", "cat"]);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "terminals" });
  const widths = async () => (await world.tmux("list-panes", "-a", "-F", "#{pane_width}")).split("\n").map(Number);
  await until("each is half the page wide", async () => (await widths()).every((width) => width > 85 && width < 100));
  await page.press("Zoom Agent 2");
  await until("it is as wide as the page", async () => (await widths())[1] > 180);
  await page.reload();
  await page.getByRole("button", { name: "Show all terminals" }).waitFor();

  await page.press("Show all terminals");
  await world.tmux("kill-pane", "-t", (await panesOf(world))[3].pane);
  await world.tmux("select-layout", "main-vertical");
  const fills = () =>
    page.locator(".screen").evaluateAll((boxes) =>
      boxes.flatMap((box) =>
        ["offsetWidth", "offsetHeight"].map((side) => box.querySelector(".xterm-screen")[side] / box[side])
      )
    );
  await until("in an uneven layout, each fills its tile", async () => {
    const all = await fills();
    return all.length === 6 && all.every((share) => share > 0.75 && share < 1.05);
  });
  await page.press("Zoom Agent 2");

  await using terminal = await Terminal.open(world);
  await terminal.type("tmux attach\n");
  await until("the client sets the size", async () => (await widths())[1] <= 60);
  await page.press("Show all terminals");
  await page.locator(".screen").first().click();
  await page.keyboard.type("word-later");
  await page.shows("word-later");
  assert.equal(await world.tmux("display", "-p", "#{window_width}"), "120");
});

browserTest("the wheel shows earlier output, or goes to a program that asks for it", async () => {
  await using world = new World();
  script(world, "mouser", `stty raw -echo; printf '\\033[?1000h\\033[?1006hready'; cat >${world.root}/wheel`);
  await openGrid(world, "1x1", "sh -c 'seq -f line-%g 300; cat'");
  await world.json(["add", "mouser"]);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "terminals" });
  await page.shows("line-300");
  await page.shows("ready");
  const turnUntil = (what, probe) => until(what, async () => (await page.mouse.wheel(0, -120), await probe()));
  const earlier = page.getByRole("log", { name: "Earlier output" });
  await page.locator(".screen").first().click();
  await turnUntil("it looks back", () => earlier.getByText(/^line-1\n/).count());
  await page.keyboard.type("word-live");
  await earlier.waitFor({ state: "detached" });
  await page.shows("word-live");
  await page.locator(".screen").last().click();
  await turnUntil("the program is told", () => /^\x1b\[<64;\d+;\d+M/.test(readText(`${world.root}/wheel`) ?? ""));
});
