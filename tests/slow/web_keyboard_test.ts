// No step here uses the mouse, or puts the focus anywhere by itself.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { browserTest, openPage } from "../support/browser.ts";
import { prepare, states, untilOver } from "../support/dispatch.ts";
import { callDevices } from "../support/push.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

const MOST_TABS = 60;

/** It goes the short way, since Firefox takes the focus away past the page's end. */
async function tabTo(control) {
  // Finding it anew for each key would triple the time in Firefox.
  let element = await control.elementHandle();
  for (let count = 0; count < MOST_TABS; count++) {
    const key = await element.evaluate((target) => {
      if (!target.isConnected) return "gone";
      const focused = document.activeElement;
      if (focused !== document.body) globalThis.lastPlace = focused.getBoundingClientRect().top;
      const isBefore = focused === document.body
        ? target.getBoundingClientRect().top < globalThis.lastPlace
        : focused.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING;
      return focused === target ? "" : isBefore ? "Shift+Tab" : "Tab";
    });
    if (!key) return;
    if (key === "gone") element = await control.elementHandle();
    else await control.page().keyboard.press(key);
  }
  assert.fail(`Tab does not reach ${control}`);
}

for (const browser of ["chromium", "firefox"]) {
  browserTest(
    `${browser}: by keys alone, a board is run, its work reviewed and merged, and a device revoked`,
    async () => {
      await using world = new World();
      await prepare(world, ["One", "Spare"], 'echo "try $try" >$task');
      await world.json(["mail", "send", "user", "word-mail"]);
      await using server = await serve(world);
      await callDevices(server, "pair", { code: (await callDevices(server, "code")).code, name: "Phone" }, "");
      await using page = await openPage(world, server, { browser });
      const { keyboard } = page;
      async function use(role, name, key = "Enter") {
        await tabTo(page.getByRole(role, { name, exact: true }));
        await keyboard.press(key);
      }
      async function type(label, text) {
        await tabTo(page.getByLabel(label, { exact: true }));
        await keyboard.type(text);
      }
      const untilClosed = () => page.getByRole("dialog").waitFor({ state: "detached" });

      await use("button", "Mark as read");
      await page.getByRole("region", { name: "Needs you" }).waitFor({ state: "detached" });
      await use("link", /^board$/i);
      await use("button", /^Spare/, "Shift+ArrowRight");
      await page.getByRole("group", { name: "Unassigned, doing" }).locator("#T2:focus").waitFor();
      await keyboard.press("Enter");
      await use("button", "Remove…");
      await use("button", "Remove");
      await untilClosed();
      assert.deepEqual(await states(world), ["todo"]);

      await use("link", "Start a run");
      await type("Agents", "worker");
      await tabTo(page.getByLabel("When work passes"));
      await keyboard.press("ArrowDown");
      await use("button", "Preview");
      await use("button", "Start the run");
      await use("link", /^T1 One in review/);
      await page.locator("[aria-label='Task T1']:focus").waitFor();
      await untilOver(world);
      if (browser === "firefox") await page.audit("run");

      await use("link", /^inbox$/i);
      await use("link", /^Review/);
      await use("button", "Comment on line 1 of T1");
      await page.locator("textarea:focus").waitFor();
      await keyboard.type("word-comment");
      await keyboard.press("Escape");
      await page.locator("button.number:focus").waitFor();
      await use("button", "Send comments (1)");
      await until("the agent has it", () => readText(`${world.root}/prompt-T1-2`)?.includes("word-comment"));
      await untilOver(world);
      await use("button", "Show the new changes");
      await page.shows("try 2");
      await use("checkbox", "Viewed T1", "Space");
      await page.shows("1 of 1 viewed");
      await use("button", "Merge");
      await use("button", "Merge unchecked");
      await untilClosed();
      assert.equal(readText(`${world.project}/T1`), "try 2\n");

      await use("link", "Notifications and devices");
      await use("button", "Pair a device");
      await page.getByLabel("Pairing code").waitFor();
      await use("button", "Revoke");
      await use("button", "Revoke it");
      await page.shows("None yet");
    },
    browser,
  );
}
