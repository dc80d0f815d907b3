import assert from "node:assert/strict";
import { BROWSERS, browserTest, openPage } from "../../tests/support/browser.ts";
import { serve } from "../../tests/support/web.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const NAME = "it is typed to in the web app, and its dialog is answered there";

/** The tool with which an agent asks for several answers at once. */
const SEVERAL = {
  claude: ["AskUserQuestion", { multiSelect: true }],
  gemini: ["ask_user", { type: "choice", multiSelect: true }],
  opencode: ["question", { multiple: true }],
};

async function task(stage, agent) {
  const [{ pane }] = await stage.open("1x1", agent);
  await using server = await serve(stage);
  await using page = await openPage(stage, server, { at: "terminals" });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.locator(".screen").click();
  await page.keyboard.type("first");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("word-typed");
  await stage.untilScreen(pane, /word-typed/);
  // Agents take an Enter that follows other keys closely for part of a paste.
  await until("it is submitted", async () => {
    await page.keyboard.press("Enter");
    return await page.getByText("ECHO: first").first().waitFor({ timeout: 2000 }).then(() => true, () => false);
  }, PATIENCE_MS);
  assert.equal(stage.model.promptsWith("first\nword-typed").length, 1);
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
  await stage.wait(pane);

  await page.press("Zoom Agent 1");
  await page.follow("Earlier output");
  const log = page.getByRole("log", { name: "Conversation" });
  await log.getByText("ECHO: first").first().waitFor();
  await log.locator("summary").getByText("touch allowed").waitFor();
  if (!SEVERAL[agent]) return;
  const [tool, more] = SEVERAL[agent];
  const options = ["Ham", "Egg", "Fig"].map((label) => ({ label, description: `Some ${label}` }));
  const questions = [{ header: "Topping", question: "Which toppings?", options, ...more }];
  await page.getByLabel("Message to Agent 1").fill(`[tool ${tool} ${JSON.stringify({ questions })}]`);
  await page.press("Send");
  for (const label of ["Ham Some Ham", "Fig Some Fig"]) await request.getByLabel(label).check();
  await page.press("Submit");
  const result = () => stage.model.requests.at(-1).toolResult ?? "";
  // Some show the answers once more.
  await until("the model has them", async () => {
    const review = request.getByRole("button", { name: /Submit answers/, disabled: false });
    if (await review.count()) await review.click();
    return /Ham, Fig/.test(result());
  }, PATIENCE_MS);
}

(BROWSERS.chromium ? golden : browserTest)(NAME, task);
