import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { browserTest, openPage, PHONE } from "../support/browser.ts";
import { prepare, report } from "../support/dispatch.ts";
import { script } from "../support/programs.ts";
import { git, makeRepository } from "../support/repository.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

const WORK = `case $task:$AGENTGRID_PROMPT in
  T2:*Postgres*) echo x >T2 ;;
  T2:*) echo "Which database?" ;;
  T3:*) until [ -e $root/go ]; do sleep 0.1; done; echo x >T3 ;;
  *) echo x >$task ;;
esac`;

browserTest("a run is started from the board, outlives the server, and is stopped, resumed and steered", async () => {
  await using world = new World();
  await prepare(world, ["Add the table", "Store it", "Show it"], WORK);
  await world.json(["task", "update", "T3", "--after", "T1"]);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "runs/new" });
  const fromPlan = { plan: "../list.md", agents: ["worker"], seen_plan: "[]" };
  assert.equal((await server.post("_start_run", JSON.stringify(fromPlan))).error.code, "plan_changed");
  await page.getByLabel("Start from").selectOption("board");
  await page.getByLabel("Agents", { exact: true }).fill("worker");
  Deno.symlinkSync(world.project, `${world.env.HOME}/linked`);
  await page.getByLabel("Project folder").fill("~/linked");
  await page.getByLabel("How many at once").fill("2");
  await page.getByLabel("Check", { exact: true }).fill("false");
  await page.press("Preview");
  const refusal = page.getByRole("alert");
  await refusal.getByRole("button", { name: /^Start although/ }).waitFor();
  assert.doesNotMatch(await refusal.innerText(), /--/);
  assert.equal(await page.getByRole("button", { name: "Start the run" }).count(), 0);
  await page.getByLabel("Check", { exact: true }).fill("true");
  await page.press("Preview");
  await page.getByRole("region", { name: "Preview" }).getByText("T3 Show it (worker)").waitFor();
  await page.audit("new-run");
  await page.press("Start the run");
  await page.getByRole("link", { name: "T3 Show it under way" }).waitFor();

  await server.stop();
  await using _again = await serve(world, ["--port", server.port]);
  assert.equal((await report(world)).dispatch.state, "running");
  await page.getByRole("article", { name: "Task T2" }).getByText(/Which database/).waitFor();
  await page.audit("run");
  await page.follow("timeline");
  await page.getByRole("group", { name: "worker" }).getByRole("link", { name: "T3" }).waitFor();
  await page.audit("timeline");

  await page.press("Stop the run");
  await page.press("Stop it");
  await page.shows("the run was stopped");
  Deno.writeTextFileSync(`${world.root}/go`, "");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.view("inbox");
  await page.shows("T3 is half-way");
  assert.equal(await page.getByRole("region", { name: "Working" }).count(), 0);
  await page.goBack();
  await page.getByRole("article", { name: "Task T2" }).getByLabel("Answer to T2").fill("Postgres");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Resume the run" }).waitFor();
  await page.press("Resume");
  await page.press("Resume it");
  await page.shows(/^3 done/);

  await page.getByRole("group", { name: "worker" }).getByRole("link", { name: "T2" }).first().press("Enter");
  await page.press("Revert");
  await page.press("Revert it");
  await page.shows("T2 is reverted");
  assert.equal(readText(`${world.project}/T2`), undefined);
  await page.press("Retry");
  await page.press("Retry it");
  await until("it is tried afresh", () => readText(`${world.root}/prompt-T2-4`));
  await page.follow("report");
  await page.getByRole("region", { name: "Merged" }).getByText("Add the table").waitFor();
});

browserTest("on a phone, a goal's plan is shown first, and only that plan is run", async () => {
  await using world = new World();
  await makeRepository(world);
  const plan = (title) => ({
    tasks: [{ id: "a", title, description: "", acceptance: ["It is"], depends_on: [], files: ["a"] }],
  });
  script(
    world,
    "worker",
    `case $AGENTGRID_PROMPT in
      *"Your task is"*) echo x >a ;;
      *) [ -e moved ] && echo '${JSON.stringify(plan("word-second"))}' || echo '${
      JSON.stringify(plan("word-first"))
    }' ;;
    esac`,
  );
  await using server = await serve(world);
  await using page = await openPage(world, server, { ...PHONE, at: "runs/new" });
  await page.getByLabel("Goal", { exact: true }).fill("Make a");
  assert.doesNotMatch(await page.getByLabel("Agents may").textContent(), /own settings/);
  await page.getByLabel("Agents", { exact: true }).fill("worker");
  await page.press("Plan and preview");
  await page.shows("word-first");
  await page.audit("new-run");

  Deno.writeTextFileSync(`${world.project}/moved`, "");
  await git(world, world.project, "add", ".");
  await git(world, world.project, "commit", "-m", "Move the base");
  await page.press("Start the run");
  await page.shows("no longer the one that you saw");
  await page.press("Plan and preview");
  await page.shows("word-second");
  await page.press("Start the run");
  await page.getByRole("link", { name: "T1 word-second done" }).waitFor();
  await until("the run is over", async () => (await report(world)).dispatch.state !== "running");

  // A script has no cost, and the rest would take a run of its own to bring about.
  const url = "https://forge.example/pulls/1";
  const { id } = (await report(world)).dispatch;
  const run = await server.post("_run", JSON.stringify({ id }));
  const result = {
    ...run,
    tasks: run.tasks.map((task) => ({ ...task, cost_usd: 0.0042 })),
    agents: [{ label: "worker", paused_until: "2040-01-02T12:00:00Z", out: null }],
    queue: [{ task: "T1", state: "moving" }],
    needs_you: [{ task: null, reason: "The run's pull request waits", command: url }],
  };
  await page.route(
    "**/api/_run?*",
    (route) => route.fulfill({ json: { result, exit_code: 0, view: [], remedies: [] } }),
  );
  await page.reload();
  await page.follow("T1 word-second done");
  await page.getByRole("article", { name: "Task T1" }).getByText("$0.0042").waitFor();
  await page.locator("[aria-label=Agents] time[datetime^='2040-01-02T12']").waitFor();
  await page.getByRole("region", { name: "Merge queue" }).getByText("T1: is being merged").waitFor();
  assert.equal(await page.getByRole("link", { name: "Open it on the forge" }).getAttribute("href"), url);
  await page.audit("run");
  await page.getByRole("article", { name: "Task T1" }).getByRole("link", { name: "Changes" }).click();
  await page.locator("main").getByText("merged as").waitFor();
});
