import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { declareListener, untilHeard } from "../support/bots.ts";
import { prepare } from "../support/dispatch.ts";
import { openGrid, script, untilFile } from "../support/programs.ts";
import { makeRepository, put, start } from "../support/repository.ts";
import { browserTest, openPage, serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

const panesOf = async (world) => (await world.json(["status"])).panes;
const tasksOf = async (world) => (await world.json(["task", "list"])).tasks;

browserTest("a pane is opened, typed into, renamed, zoomed and closed, and the page outlives a restart", async () => {
  await using world = new World();
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.shows("No agent is running");
  assert(!page.url().includes("token"));
  for (const label of ["Agent 1", "Agent 2"]) {
    await page.press("New terminal");
    await page.press("Start");
    await page.getByRole("region", { name: label }).waitFor();
  }
  const tmuxState = () => world.tmux("list-panes", "-a", "-F", "#{window_layout} #{pane_active} #{session_attached}");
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
      viewport: { width: 390, height: 800 },
      permissions: ["notifications"],
    });
    await page.shows("Be brief.");
    const chat = page.getByLabel("Chat");
    await chat.fill("to nobody");
    await chat.press("Enter");
    await page.shows("Say whom it is for");
    await chat.fill("@Ag");
    for (const key of ["ArrowDown", "Tab"]) await chat.press(key);
    await chat.pressSequentially("word-routed");
    await chat.press("Enter");
    await untilHeard(world, second, /Be brief\.[^]*word-routed/);
    assert.doesNotMatch(await world.screen(first.pane), /word-routed/);
    await page.view("messages");
    await page.getByRole("log").getByText("word-routed").waitFor();

    script(
      world,
      "asker",
      `echo "Go on?"; echo "1. Yes"; echo "2. No"; agentgrid report needs-input; read -r answer; printf "%s\\n" "$answer" >${world.root}/answer; cat`,
    );
    // With no desktop a notification is gone at once, so those that the browser accepts are noted.
    await page.evaluate(() => {
      document.hasFocus = () => false;
      const { prototype, prototype: { showNotification } } = ServiceWorkerRegistration;
      prototype.showNotification = function (title, options) {
        return showNotification.call(this, title, options).then(() => globalThis.notified = title);
      };
    });
    await world.json(["add", "asker"]);
    await page.getByRole("button", { name: "2. No" }).waitFor();
    assert.equal(await page.title(), "(1) agentgrid");
    await until("it notifies", () => page.evaluate(() => globalThis.notified === "Agent 3 needs you"));
    await page.view("board");
    await page.getByLabel("Answer to Agent 3").waitFor({ state: "hidden" });
    await page.getByText("Needs you (1) Agent 3").click();
    await page.press("Open the terminal of Agent 3");
    await page.locator(".zoomed").getByText("Go on?").waitFor();
    await page.getByText("Needs you (1) Agent 3").click();
    await page.getByLabel("Answer to Agent 3").fill("yes \\n please");
    await page.press("Answer");
    assert.equal(await untilFile(`${world.root}/answer`), "yes \\n please\n");
    await until("none waits", async () => await page.title() === "agentgrid");

    await world.json(["discuss", "init", "plan", "--topic", "Storage", "--participants", "a,b"]);
    const decision = { type: "decision_record", title: "Keys", decision: "word-decided" };
    await page.view("messages");
    await page.getByRole("button", { name: "Storage" }).click();
    await world.json(["discuss", "post", "plan", "-a", "a", "So", "--artifacts", JSON.stringify(decision)]);
    await page.shows("word-decided");
    await server.post("human_request", JSON.stringify({ session_id: "plan", agent_id: "b", question: "Which?" }));
    await page.getByLabel("Answer to b").first().fill("word-answered");
    await page.keyboard.press("Enter");
    await page.getByRole("log").getByText("word-answered").first().waitFor();
    for (const view of ["terminals", "messages", "projects", "board", "changes"]) {
      await page.view(view);
      assert(
        await page.evaluate(() =>
          [document.documentElement, document.querySelector("main")].every((box) => box.scrollWidth <= box.clientWidth)
        ),
        view,
      );
    }
  },
);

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

browserTest(
  "comments on a diff go to its agent as one prompt; conflicts and races show, and work is merged",
  async () => {
    await using world = new World();
    await makeRepository(world);
    declareListener(world);
    const agents = [];
    for (const name of ["left", "right"]) {
      agents.push(await world.json(["new", "-a", "bot", "-n", name]));
      put(agents.at(-1).worktree, { "both.txt": `${name} one\n${name} two\n` });
    }
    await world.json(["race", "word-race", "--agents", "touch won,false"]);
    await using server = await serve(world);
    await using page = await openPage(world, server);
    script(world, "asker", "agentgrid report needs-input; cat");
    await world.json(["add", "asker"], await world.inside(agents[0].pane));
    await page.shows("Needs you (1)");
    await page.view("changes");
    await page.getByRole("button", { name: /^Races/ }).click();
    await page.shows("winner");
    await page.getByRole("button", { name: /^left/ }).click();
    await page.shows("Conflicts with right in both.txt");
    for (const line of [1, 2]) {
      await page.press(`Comment on line ${line} of both.txt`);
      await page.getByLabel(`Comment on both.txt:${line}`).fill(`word-${line}`);
    }
    await page.press("Send comments (2)");
    await untilHeard(world, agents[0], /both\.txt:1[^]*left one[^]*word-1[^]*both\.txt:2[^]*word-2/);
    assert.equal((await world.json(["queue", "list", "left", "--all"])).prompts.length, 1);
    await page.press("Merge");
    await page.press("Merge unchecked");
    await page.getByRole("heading", { name: "Merged" }).waitFor();
    assert.equal(readText(`${world.project}/both.txt`), "left one\nleft two\n");

    const { id } = await world.json(["new", "-a", "shell", "-n", "bare"]);
    const comments = [{ path: "a", line: 1, isRemoved: false, code: "x", text: "y" }];
    assert.equal((await server.post("_comments", JSON.stringify({ target: id, comments }))).error.code, "not_an_agent");
  },
);

browserTest("the diff follows work whose counts stay the same, and Merge takes only what was shown", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "test -e new" } });
  const { worktree } = await start(world, "a", "--trust");
  put(worktree, { new: "first\n" });
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.view("changes");
  await page.shows("+ first");
  put(worktree, { new: "second\n" });
  await page.shows("+ second");

  await page.press("Merge");
  await page.shows("test -e new");
  put(worktree, { new: "third\n" });
  await page.shows("+ third");
  await page.press("Check and merge");
  await page.shows("has changed since that diff");
  assert.equal(readText(`${world.project}/new`), undefined);
  await page.press("Cancel");
  await page.press("Merge");
  await page.press("Check and merge");
  await page.shows("Merged a into main");
  assert.equal(readText(`${world.project}/new`), "third\n");
});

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
      [() => page.getByRole("button", { name: "topic" }).click(), "post"],
      [() => page.view("projects"), "epic story task assignee"],
      [() => page.view("changes"), "file code"],
      [() => page.view("board"), "task assignee note"],
      [() => page.locator("#T1").click(), "note"],
    ]
  ) {
    await go();
    for (const name of names.split(" ")) await page.shows(mark(name));
    assert.equal(await page.locator("#bad").count(), 0, names);
  }
});

browserTest("the wheel shows earlier output, or goes to a program that asks for it", async () => {
  await using world = new World();
  script(world, "mouser", `stty raw -echo; printf '\\033[?1000h\\033[?1006hready'; cat >${world.root}/wheel`);
  await openGrid(world, "1x1", "sh -c 'seq -f line-%g 300; cat'");
  await world.json(["add", "mouser"]);
  await using server = await serve(world);
  await using page = await openPage(world, server);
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

browserTest("the chat bar recalls lines, sends a doubtful one once, and stays with its grid", async () => {
  await using world = new World();
  declareListener(world);
  await openGrid(world, "1x1", "bot", "--name", "middle");
  const [agent] = await panesOf(world);
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.shows("bot>");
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
    await until("it is sent", async () => await chat.inputValue() === "");
  }
  await untilHeard(world, agent, /^one\ntwo\n$/);
  await page.reload();
  await chat.fill("draft");
  const seen = [];
  for (const key of ["Up", "Up", "Up", "Down", "Down"]) {
    await chat.press(`Arrow${key}`);
    seen.push(await chat.inputValue());
  }
  assert.deepEqual(seen, ["@all two", "@all one", "@all one", "@all two", "draft"]);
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
