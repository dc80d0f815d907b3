import assert from "node:assert/strict";
import { BROWSERS, browserTest, openPage } from "../../tests/support/browser.ts";
import { serve } from "../../tests/support/web.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const NAME = "it is typed to in the web app, and its dialog is answered there";

async function task(stage, agent) {
  const [{ pane }] = await stage.open("1x1", agent);
  await using server = await serve(stage);
  await using page = await openPage(stage, server, { at: "terminals" });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.locator(".screen").click();
  await page.keyboard.type("word-typed");
  await stage.untilScreen(pane, /word-typed/);
  // Agents take an Enter that follows other keys closely for part of a paste.
  await until("it is submitted", async () => {
    await page.keyboard.press("Enter");
    return await page.getByText("ECHO: word-typed").first().waitFor({ timeout: 2000 }).then(() => true, () => false);
  }, PATIENCE_MS);
  await stage.tmux("resize-window", "-t", pane, "-x", "33", "-y", "24");
  const request = page.getByRole("article", { name: "Agent 1 needs you" });
  await stage.send(pane, `[ask touch refused\n${"echo filler\n".repeat(29)}echo last]`);
  await request.getByText(`${agent} in project`).waitFor();
  await request.getByText(/^touch refused\s+echo filler/).waitFor();
  await request.getByRole("button", { name: /Show all 3\d lines/ }).waitFor();
  assert.equal(await request.getByRole("textbox").count(), 0);
  await request.getByText("Refuse, and say why").click();
  await request.getByRole("textbox").fill("stop");
  await page.keyboard.press("Enter");
  await stage.untilModelGets("No. stop");
  await stage.wait(pane);
  assert(!stage.exists("refused"));

  await page.getByLabel("Chat").fill("@all [ask touch allowed]");
  await page.press("Send");
  await request.getByText("touch allowed").first().waitFor();
  await request.getByRole("button", { name: /^1\. / }).click();
  await until("it has run the command", () => stage.exists("allowed"), PATIENCE_MS);
  await request.waitFor({ state: "detached" });
}

(BROWSERS.chromium ? golden : browserTest)(NAME, task);
