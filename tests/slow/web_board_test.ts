import assert from "node:assert/strict";
import { browserTest, openPage } from "../support/browser.ts";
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
  await page.locator("#T1").press("Shift+ArrowRight");
  await isAt("Agent 1, review");
  await page.keyboard.press("Shift+ArrowUp");
  await isAt("Unassigned, review");
  const [{ state, assignee, story, priority }] = await tasksOf(world);
  assert.equal(state, "review");
  assert.equal(assignee, null);
  assert.equal(story, "S1");
  assert.equal(priority, "high");
});
