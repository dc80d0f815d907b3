import assert from "node:assert/strict";
import { namesIn, readText } from "../../cli/platform/files.ts";
import { AGENT, declare } from "../support/scripted_agents.ts";
import { browserTest, openPage, PHONE } from "../support/browser.ts";
import { DISPATCH, prepare, starts, states, untilOver } from "../support/dispatch.ts";
import { Machine, WITH_SSHD } from "../support/hosts.ts";
import { makeRepository } from "../support/repository.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

async function openAgent(world) {
  declare(world, { bot: `${AGENT} --fork`, other: AGENT });
  await makeRepository(world);
  const { id } = await world.json(["new", "-a", "bot", "-n", "api"]);
  await world.json(["wait", id]);
  return id;
}

const promptsOf = async (world, target) =>
  (await world.json(["read", target, "--conversation"])).events.flatMap(({ type, text }) =>
    type === "prompt" ? text : []
  );

/** Presses a key until a control with this name has the focus. Firefox takes the focus away past the page's end. */
async function tabTo(page, name, key = "Tab") {
  await until(`${name} has the focus`, async () => {
    const focused = await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.innerText);
    if (focused !== name) await page.keyboard.press(key);
    return focused === name;
  });
}

for (const browser of ["chromium", "firefox"]) {
  browserTest(
    `${browser}: by keys alone, an agent is prompted, answered and stopped, and its text stays text`,
    async () => {
      await using world = new World();
      const id = await openAgent(world);
      await using server = await serve(world);
      await using page = await openPage(world, server, { browser, at: `agent/${id}` });
      const log = page.getByRole("log", { name: "Conversation" });
      const box = page.getByLabel("Message to api");
      async function send(text) {
        await tabTo(page, "Message to api");
        await page.keyboard.insertText(text);
        await page.keyboard.press("Enter");
      }
      await page.shows("has had no conversation yet");

      const reply =
        "**bold** <img src=x id=bad> ![far](http://far.invalid/a.png) [js](javascript:alert(1))\n```js\nconst a\n```";
      await send(`say ${JSON.stringify([reply])}`);
      await log.locator("strong").getByText("bold").waitFor();
      assert.equal(await log.locator(".hljs-keyword").innerText(), "const");
      assert.equal(await log.locator("img").count(), 0);
      assert.deepEqual(await log.locator("a").allInnerTexts(), ["Picture: far"]);

      await send("run rm -r build");
      await log.getByRole("article", { name: "api needs you" }).getByText("rm -r build", { exact: true }).waitFor();
      await tabTo(page, await log.locator("fieldset:enabled button").first().innerText(), "Shift+Tab");
      await page.keyboard.press("Enter");
      await log.getByText("once", { exact: true }).waitFor();

      await send("hold");
      await log.getByText("holding").waitFor();
      await send("word-withdrawn");
      await page.getByRole("button", { name: "Withdraw" }).waitFor();
      await tabTo(page, "Withdraw", "Shift+Tab");
      await page.keyboard.press("Enter");
      await until("it is back in the box", async () => await box.inputValue() === "word-withdrawn");
      await tabTo(page, "Stop", "Shift+Tab");
      await page.keyboard.press("Enter");
      await page.getByRole("button", { name: "Stop" }).waitFor({ state: "detached" });
      await page.reload();
      await log.getByText("holding").waitFor();
      assert.equal(await box.inputValue(), "word-withdrawn");
      assert.deepEqual((await promptsOf(world, id)).slice(1), ["run rm -r build", "hold"]);
    },
    browser,
  );
}

browserTest(
  "on a phone, Return starts a line, what follows a message is another, and a picture is attached",
  async () => {
    await using world = new World();
    const id = await openAgent(world);
    await using server = await serve(world);
    await using page = await openPage(world, server, PHONE);
    await page.getByRole("link", { name: /^api/ }).tap();
    const box = page.getByLabel("Message to api");
    const { promise: isLetThrough, resolve: letThrough } = Promise.withResolvers();
    await page.route("**/api/_say*", (route) => isLetThrough.then(() => route.continue()), { times: 1 });
    await box.pressSequentially("one\ntwo");
    await page.getByRole("button", { name: "Send" }).tap();
    await box.pressSequentially("three");
    letThrough();
    await page.shows("ECHO: one");
    assert.equal(await box.inputValue(), "three");

    await box.evaluate(async (field) => {
      const canvas = new OffscreenCanvas(4000, 100);
      canvas.getContext("2d");
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], "shot.png", { type: "image/png" }));
      field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    });
    await until("it is attached", async () => (await box.inputValue()).includes(".png"));
    await page.press("Send");
    await page.shows("ECHO: three");
    const [first, second] = await promptsOf(world, id);
    assert.equal(first, "one\ntwo");
    const width = new DataView(Deno.readFileSync(second.split("\n")[1]).buffer).getUint32(16);
    assert.equal(width, 2000);
  },
);

browserTest("the whole history comes by scrolling, with edits as diffs and long output on demand", async () => {
  await using world = new World();
  const id = await openAgent(world);
  await world.json(["send", id, "word-first", "--wait"]);
  const folder = `${world.state}/kept/bot-acp`;
  const edit = { file_path: "a.py", old_string: "same\nword_old", new_string: "same\nword_new" };
  const entries = [
    ...Array.from({ length: 160 }, (_, at) => ({ type: "text", text: `message ${at}.`, joins: false })),
    { type: "tool_call", id: "1", name: "Edit", input: edit },
    { type: "tool_call", id: "2", name: "Bash", input: { command: "make" } },
    { type: "tool_result", id: "2", output: `${"x\n".repeat(5000)}word-end`, isError: true },
  ];
  const path = `${folder}/${namesIn(folder).find((name) => name.endsWith(".jsonl"))}`;
  Deno.writeTextFileSync(path, entries.map((one) => `${JSON.stringify({ ...one, at: 0 })}\n`).join(""), {
    append: true,
  });
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: `agent/${id}` });
  const log = page.getByRole("log", { name: "Conversation" });
  assert.equal(await log.locator(".edit .added").innerText(), "+ word_new");
  assert.equal(await log.locator(".edit .removed").innerText(), "− word_old");
  assert.equal(await log.getByText("word-first").count(), 0);
  await log.getByText("make").click();
  await page.press("This is cut short. Show all");
  await page.shows("word-end");

  await until("the first prompt has come", async () => {
    await log.evaluate((box) => box.scrollTo(0, 0));
    return await log.getByText("word-first", { exact: true }).count();
  });
  const numbers = (await log.innerText()).match(/(?<=message )\d+/g).map(Number);
  assert.deepEqual(numbers, Array.from({ length: 160 }, (_, at) => at));
});

browserTest(
  "an agent is forked and handed off from its conversation, and its old address still leads to it",
  async () => {
    await using world = new World();
    const id = await openAgent(world);
    await world.json(["send", id, "word-first", "--wait"]);
    await using server = await serve(world);
    await using page = await openPage(world, server, { at: `agent/${id}` });
    await page.press("Fork");
    await page.getByLabel("Name").fill("copy");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Escape");
    await page.shows("What you typed is not saved");
    await page.press("Fork it");
    await page.getByRole("heading", { name: "copy", exact: true }).waitFor();
    await page.shows("ECHO: word-first");

    await page.goBack();
    await page.getByRole("heading", { name: "api", exact: true }).waitFor();
    await world.json(["send", id, "hold"]);
    await page.getByLabel("Message to api").fill("word-draft");
    await page.press("Hand off");
    await page.getByLabel("To", { exact: true }).fill("other");
    await page.press("Hand it off");
    const failure = page.getByRole("dialog").getByRole("alert");
    assert.doesNotMatch(await failure.innerText(), /--force/);
    await failure.getByRole("button", { name: /^Also if/ }).click();
    await page.shows("other-acp took over");
    await page.visit(`agent/${id}`);
    await until("it is led on", () => !page.url().includes(id));
    assert.equal(await page.getByLabel("Message to api").inputValue(), "word-draft");
  },
);

browserTest(
  "an agent on a host is in the inbox, and is answered, read and prompted from there",
  async () => {
    await using world = new World();
    await using far = await Machine.join(world, "far");
    const id = await openAgent(far);
    await far.attempt(["send", id, "run make", "--wait"]);
    await using server = await serve(world);
    await using page = await openPage(world, server);
    await page.shows("bot-acp in project on far");
    await page.press("1. Once");
    await page.getByRole("region", { name: "At rest" }).getByRole("link", { name: /^api/ }).click();
    await page.getByLabel("Message to api").fill("word-far");
    await page.press("Send");
    await page.shows("ECHO: word-far");
  },
  "chromium",
  WITH_SSHD,
);

browserTest("an agent with no pane is stopped from its conversation, and goes on with a message", async () => {
  await using world = new World();
  await prepare(world, ["One"], "case $AGENTGRID_PROMPT in *word-other*) echo x >T1 ;; *) sleep 600 ;; esac");
  await world.json([...DISPATCH, "--headless", "--merge", "--detach"]);
  await using server = await serve(world);
  await using page = await openPage(world, server, PHONE);
  await until("it is at work", () => readText(`${world.root}/starts`));
  await page.follow(/^T1 One/);
  await page.getByLabel(/^Message to/).fill("word-other");
  await page.press("Send");
  await page.shows("Stop it first, or wait until it needs you.");
  await page.audit("no-pane");
  await page.press("Stop");
  await page.shows("T1 is blocked (you stopped it)");
  await untilOver(world);
  await page.press("Send");
  await page.shows(/^T1 (goes on with|has had) your answer/);
  await untilOver(world);
  assert.deepEqual(await states(world), ["done"]);
  assert.deepEqual(starts(world), ["T1", "T1"]);
});

browserTest("a line that reached only some of its agents is not offered to be sent again", async () => {
  await using world = new World();
  await openAgent(world);
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.getByRole("link", { name: /^api/ }).waitFor();
  const result = { results: [{ delivery: "confirmed" }, { delivery: "failed" }] };
  const json = { result, exit_code: 1, view: ["word-partly"], remedies: [] };
  await page.route("**/api/chat_line*", (route) => route.fulfill({ json }));
  await page.getByLabel("Chat").fill("@all hi");
  await page.keyboard.press("Enter");
  await page.shows("word-partly");
  assert.equal(await page.getByLabel("Chat").inputValue(), "");
});

browserTest("mail needs you until it is read, and the chat bar guards against slips", async () => {
  await using world = new World();
  await world.json(["config", "set", "default_agent", "sh"]);
  await using server = await serve(world);
  await using page = await openPage(world, server);
  async function chat(line) {
    await page.getByLabel("Chat").fill(line);
    await page.keyboard.press("Enter");
  }
  await chat("/create Agent 1");
  await page.shows("Started Agent 1.");
  await chat("/create agent 1");
  await page.shows("Another pane of this grid is called agent 1");
  await chat("@Agent 1 echo made >made");
  await until("it has run", () => readText(`${world.project}/made`));
  await chat("/help");
  await page.getByRole("dialog", { name: "Chat commands" }).waitFor();
  await page.audit("chat-help");
  await page.press("/list");
  await until(
    "the line is begun",
    async () => await page.getByLabel("Chat", { exact: true }).inputValue() === "/list ",
  );
  await page.keyboard.press("Enter");
  await page.getByRole("status").getByText(/^Agent 1 \(.*\) /).waitFor();
  assert.equal(await page.getByRole("table").count(), 0);

  await world.json(["mail", "send", "user", "word-mail"]);
  await page.getByRole("region", { name: "Needs you" }).getByText("word-mail").waitFor();
  await page.visit("inbox?card=mail-1");
  await page.locator("article:focus").getByText("word-mail").waitFor();
  await page.press("Mark as read");
  await page.getByRole("region", { name: "Needs you" }).waitFor({ state: "detached" });
  assert.deepEqual((await world.json(["mail", "inbox", "--unread"])).messages, []);

  await chat("@all /close");
  await page.getByRole("dialog", { name: "Close Agent 1?" }).waitFor();
  assert.equal((await world.json(["status"])).panes.length, 1);
  await page.press("Close");
  await page.shows("Closed Agent 1.");
});
