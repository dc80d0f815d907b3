import assert from "node:assert/strict";
import { declareListener, untilHeard } from "../support/bots.ts";
import { browserTest, openPage, PHONE } from "../support/browser.ts";
import { prepare } from "../support/dispatch.ts";
import { openGrid, script, untilFile } from "../support/programs.ts";
import { makeRepository, put } from "../support/repository.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

const panesOf = async (world) => (await world.json(["status"])).panes;

browserTest(
  "a message is completed and routed with the default prompt, and a dialog and a discussion are answered",
  async () => {
    await using world = new World();
    declareListener(world);
    await openGrid(world, "1x2", "bot");
    await world.json(["config", "set", "default_prompt", "Be brief."]);
    const [first, second] = await panesOf(world);
    await using server = await serve(world);
    await using page = await openPage(world, server, {
      ...PHONE,
      permissions: ["notifications"],
    });
    await page.shows("Be brief.");
    const chat = page.getByLabel("Chat");
    await chat.fill("to nobody");
    await page.press("Send");
    await page.shows("Say whom it is for");
    await chat.fill("@Ag");
    for (const key of ["ArrowDown", "Tab"]) await chat.press(key);
    await chat.pressSequentially("word-routed");
    await chat.press("Enter");
    await chat.pressSequentially("word-second");
    await page.press("Send");
    await untilHeard(world, second, /Be brief\.[^]*word-routed\nword-second/);
    await page.shows("Typed into Agent 2.");
    assert.doesNotMatch(await world.screen(first.pane), /word-routed/);
    await page.view("messages");
    await page.getByRole("log").getByText("word-routed").waitFor();

    script(
      world,
      "asker",
      `echo "Go on?"; echo "1. Yes"; echo "2. No"; agentgrid report needs-input; read -r answer; printf "%s\\n" "$answer" >${world.root}/answer; cat`,
    );
    // With no desktop a notification is gone at once, so those that the browser accepts are noted.
    await page.evaluate(() => void (document.hasFocus = () => false));
    const worker = await until("the service worker runs", () => page.context().serviceWorkers()[0]);
    await worker.evaluate(() => {
      const { prototype, prototype: { showNotification } } = ServiceWorkerRegistration;
      prototype.showNotification = function (title, options) {
        return showNotification.call(this, title, options).then(() => globalThis.notified = title);
      };
    });
    await world.json(["add", "asker"]);
    await page.shows("Needs you (1) Agent 3");
    assert.equal(await page.title(), "(1) agentgrid");
    await until("it notifies", () => worker.evaluate(() => globalThis.notified === "Agent 3 needs you"));
    await page.follow("Needs you (1) Agent 3");
    await page.follow("Open the terminal of Agent 3");
    await page.locator(".zoomed").getByText("Go on?").waitFor();
    await page.goBack();
    await page.getByLabel("Answer to Agent 3").fill("yes \\n please");
    await page.press("Answer");
    assert.equal(await untilFile(`${world.root}/answer`), "yes \\n please\n");
    await until("none waits", async () => await page.title() === "agentgrid");

    await world.json(["discuss", "init", "plan", "--topic", "Storage", "--participants", "a,b"]);
    const decision = { type: "decision_record", title: "Keys", decision: "word-decided" };
    await page.view("messages");
    await page.follow("Storage");
    await world.json(["discuss", "post", "plan", "-a", "a", "So", "--artifacts", JSON.stringify(decision)]);
    await page.shows("word-decided");
    await server.post("human_request", JSON.stringify({ session_id: "plan", agent_id: "b", question: "Which?" }));
    await page.getByLabel("Answer to b").first().fill("word-answered");
    await page.keyboard.press("Enter");
    await page.getByRole("log").getByText("word-answered").first().waitFor();
    await server.post("human_request", JSON.stringify({ session_id: "plan", agent_id: "b", resolution: "So be it." }));
    await server.post("finalize_plan", JSON.stringify({ session_id: "plan", agent_id: "a" }));
    await page.getByRole("region", { name: "The plan" }).getByText("word-decided").waitFor();
  },
);

browserTest("markup stays text in every field", async () => {
  await using world = new World();
  await makeRepository(world);
  const mark = (name) => `<img src=x id=bad>${name}`;
  script(world, "asker", `echo '1. ${mark("option")}'; agentgrid report needs-input --reason '${mark("reason")}'; cat`);
  const { id, worktree } = await world.json(["new", "-a", "asker"]);
  put(worktree, { [mark("file")]: mark("code") });
  await world.json(["config", "set", "default_prompt", mark("default")]);
  await using server = await serve(world);
  for (
    const [operation, input] of [
      ["pane_rename", { pane: id, label: mark("label") }],
      ["epic_add", { title: mark("epic") }],
      ["story_add", { title: mark("story") }],
      ["task_add", { title: mark("task"), description: mark("description"), assignee: mark("assignee") }],
      ["task_update", { id: "T1", state: "blocked", note: mark("note") }],
      ["mail_send", { target: "user", text: mark("mail") }],
      ["init", { session_id: "d", topic: mark("topic"), participants: ["a", "b"] }],
      ["message_post", { session_id: "d", agent_id: "a", content: mark("post") }],
      ["human_request", { session_id: "d", agent_id: "b", question: mark("question") }],
    ]
  ) assert.equal((await server.post(operation, JSON.stringify(input))).error, undefined);

  await using page = await openPage(world, server);
  for (
    const [go, names] of [
      [() => page.view("terminals"), "label option reason default question"],
      [() => page.view("messages"), "mail topic"],
      [() => page.getByRole("navigation").getByRole("link", { name: "topic" }).click(), "post"],
      [() => page.view("projects"), "epic story task assignee"],
      [() => page.view("changes"), "label"],
      [() => page.visit(`changes/${id}`), "file code"],
      [() => page.view("board"), "task assignee note"],
      [() => page.locator("#T1").click(), "note"],
    ]
  ) {
    await go();
    for (const name of names.split(" ")) await page.shows(mark(name));
    assert.equal(await page.locator("#bad").count(), 0, names);
  }
});

browserTest("the chat bar recalls lines, sends a doubtful one once, and stays with its grid", async () => {
  await using world = new World();
  declareListener(world);
  await openGrid(world, "1x1", "bot", "--name", "middle");
  const [agent] = await panesOf(world);
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.shows("Agent 1");
  await openGrid(world, "1x1", "cat", "--name", "ahead");
  assert.equal(await page.getByLabel("Grid").inputValue(), "middle");
  const chat = page.getByLabel("Chat");
  await page.route("**/api/chat_line*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await chat.fill("@all one");
  await page.press("Send");
  await page.shows("The server did not answer");
  for (const line of ["@all one", "@all two"]) {
    await chat.fill(line);
    await page.press("Send");
    await page.getByRole("button", { name: "Send", exact: true }).waitFor();
  }
  await untilHeard(world, agent, /^one\ntwo\n$/);
  await page.reload();
  assert.equal(await page.getByLabel("Grid").inputValue(), "middle");
  await chat.fill("draft");
  const seen = [];
  for (const key of ["Up", "Up", "Up", "Down", "Down"]) {
    await chat.press(`Arrow${key}`);
    seen.push(await chat.inputValue());
  }
  assert.deepEqual(seen, ["@all two", "@all one", "@all one", "@all two", "draft"]);

  await world.json(["add", "shell", "--grid", "middle"]);
  await page.view("terminals");
  await page.press("Rename Agent 2");
  await page.getByLabel("Label", { exact: true }).fill("agent 1");
  await page.press("Rename");
  await page.getByRole("dialog").getByText("Another pane of this grid is called").waitFor();
  await page.press("Cancel");

  await chat.fill("@all three");
  await page.press("Send");
  await page.shows("Not sent to Agent 2: it is a shell, which would run the text.");
  await world.tmux("send-keys", "-t", agent.pane, "C-d");
  await until("the agent has exited", async () => (await world.json(["status", agent.id])).panes[0].status === "done");
  await chat.fill("@all echo ran >ran");
  await page.press("Send");
  const refusal = page.locator(".notice.failed");
  assert.doesNotMatch(await refusal.innerText(), /--/);
  await refusal.getByRole("button", { name: /shell/i }).click();
  await untilFile(`${world.project}/ran`);
});

browserTest("a failure stays on the page when an earlier notice's time is up, or an earlier call ends", async () => {
  await using world = new World();
  declareListener(world);
  await openGrid(world, "1x1", "bot");
  await world.json(["mail", "send", "user", "word-mail"]);
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.clock.install();
  await page.reload();
  const say = async (line) => {
    await page.getByLabel("Chat", { exact: true }).fill(line);
    await page.press("Send");
  };
  const failure = page.locator(".notice.failed");

  await page.shows("word-mail");
  // It refuses a time that has passed meanwhile.
  await until("the clock stands still", () => page.clock.pauseAt(Date.now() + 500).then(() => true, () => false));
  await say("@all word-one");
  await page.shows("Typed into Agent 1.");
  await page.clock.runFor(4900);
  await say("to nobody");
  await failure.waitFor();
  // Each timer that is due fires at once, as on a page that was too busy to draw.
  await page.clock.fastForward(1000);
  await page.clock.resume();
  assert.equal(await failure.count(), 1);

  const held = Promise.withResolvers();
  await page.route("**/api/_mark_read?*", (route) => held.resolve(route));
  await page.press("Mark as read");
  const call = await held.promise;
  await say("to nobody again");
  const answered = page.waitForResponse("**/api/_mark_read?*");
  await call.continue();
  await (await answered).finished();
  await page.getByRole("region", { name: "Needs you" }).waitFor({ state: "detached" });
  assert.equal(await failure.count(), 1);
});

browserTest("a link that falls silent is noticed, and made again", async () => {
  await using world = new World();
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.shows("No agent is running");
  Deno.kill(server.pid, "SIGSTOP");
  await page.shows("Reconnecting").finally(() => Deno.kill(server.pid, "SIGCONT"));
  await page.getByText("Reconnecting").waitFor({ state: "detached" });
});

browserTest("a blocked task is among what needs you, and is answered there", async () => {
  await using world = new World();
  const work = `case $AGENTGRID_PROMPT in *Postgres*) echo x >x ;; *) echo "Which database?" ;; esac`;
  await prepare(world, ["Store it"], work);
  await world.attempt(["dispatch", "--agents", "worker", "--merge"]);
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.shows(/T1 is blocked .*Which database/);
  await page.getByLabel("Answer to T1").fill("Postgres");
  await page.keyboard.press("Enter");
  await untilFile(`${world.project}/x`);
  await world.json(["wait", "T1"]);
  await page.getByText(/Needs you \(/).waitFor({ state: "detached" });
});
