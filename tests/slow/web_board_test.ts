import assert from "node:assert/strict";
import { browserTest, openPage } from "../support/browser.ts";
import { DISPATCH, prepare, states } from "../support/dispatch.ts";
import { openGrid } from "../support/programs.ts";
import { serve } from "../support/web.ts";
import { World } from "../support/world.ts";

const tasksOf = async (world) => (await world.json(["task", "list"])).tasks;

browserTest("work is planned, and a card is moved by dragging and by keys", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "cat");
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.view("projects");
  for (const [button, title] of [["New epic", "Login"], ["Add a story to E1", "Form"], ["Add a task to S1", "Field"]]) {
    await page.press(button);
    await page.getByLabel("Title").fill(title);
    await page.press("Save");
  }
  await page.getByRole("button", { name: "T1 Field" }).click();
  await page.getByLabel("After").fill("T1");
  await page.press("Save");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await page.getByLabel("After").fill("");
  await page.getByLabel("Priority").selectOption("high");
  await page.press("Save");
  await page.view("board");
  const isAt = (name) => page.getByRole("group", { name }).locator("#T1").waitFor();
  await page.locator("#T1").dragTo(page.getByRole("group", { name: "Agent 1, doing" }));
  await isAt("Agent 1, doing");
  const holder = async () => (await world.json(["task", "show", "T1"])).task.agent_id;
  const [{ id: agent }] = (await world.json(["status"])).panes;
  await page.locator("#T1").dragTo(page.getByRole("group", { name: "Agent 1, doing" }).locator("h3"));
  assert.equal(await holder(), agent, "a card that is dropped in its own cell keeps its holder");
  await page.locator("#T1").press("Shift+ArrowRight");
  await isAt("Agent 1, review");
  await page.keyboard.press("Shift+ArrowUp");
  await isAt("Unassigned, review");
  const [{ state, assignee, story, priority }] = await tasksOf(world);
  assert.equal(state, "review");
  assert.equal(assignee, null);
  assert.equal(story, "S1");
  assert.equal(priority, "high");

  for (const [key, cell] of [["ArrowLeft", "Unassigned, doing"], ["ArrowLeft", "Unassigned, todo"]]) {
    await page.keyboard.press(`Shift+${key}`);
    await isAt(cell);
  }
  assert.equal((await tasksOf(world))[0].assignee, null);

  // The editor has an address, and keeps its text through Escape and a reload.
  await page.keyboard.press("Enter");
  await page.getByLabel("Description").fill("Kept");
  for (const step of [() => {}, () => page.reload()]) {
    await step();
    await page.getByLabel("Description").waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.press("Escape");
    await page.shows("What you typed is not saved");
    assert.equal(await page.getByLabel("Description").inputValue(), "Kept");
  }
  assert.equal(new URL(page.url()).hash, "#/board/T1");
  const long = `Check the field. ${"It matters. ".repeat(50)}End`;
  await page.getByLabel("Title").fill(long);
  await page.audit("item-editor");
  await page.press("Move it to the description");
  await page.press("Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  const [{ title, description }] = await tasksOf(world);
  assert.equal(title, "Check the field");
  assert.equal(description, `${long}\n\nKept`);

  await world.json(["task", "update", "T1", "--state", "blocked", "--assignee", "Agent 1"]);
  await isAt("Agent 1, blocked");
  await page.locator("#T1").click();
  await page.getByLabel("State").selectOption("todo");
  await page.press("Save");
  await isAt("Agent 1, todo");
  await world.json(["task", "update", "T1", "--state", "blocked"]);
  await page.press("Put it back to do");
  await page.shows("T1 is to do.");

  await world.json(["task", "add", "Later", "--after", "T1"]);
  for (const id of ["E1", "S1", "T1"]) {
    await page.visit(`projects/${id}`);
    await page.press("Remove…");
    await page.press("Remove");
    if (id === "T1") await page.getByRole("button", { name: /^Remove it anyway/ }).click();
    await page.shows(`Removed ${id}`);
    await page.waitForURL(/projects$/);
  }
  assert.deepEqual((await tasksOf(world)).map(({ id, ready }) => [id, ready]), [["T2", true]]);
});

browserTest("a card with unmerged work goes to done only after a warning, which leads to its merge", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >$task");
  await world.json(["task", "add", "Two", "--after", "T1"]);
  await world.attempt(DISPATCH);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "board" });
  await page.locator("#T1").dragTo(page.getByRole("group", { name: "worker, done" }));
  await page.shows("T2 could then start without it");
  assert.deepEqual(await states(world), ["review", "todo"]);
  await page.follow("Review and merge it");
  await page.press("Merge");
  await page.press("Check and merge");
  await page.locator("main").getByText("merged as").waitFor();
  await page.getByRole("region", { name: "T1", exact: true }).getByText("good").waitFor();
  assert.deepEqual(await states(world), ["done", "todo"]);
});
