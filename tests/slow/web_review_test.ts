import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { readText } from "../../cli/platform/files.ts";
import { declareListener, untilHeard } from "../support/bots.ts";
import { browserTest, openPage, PHONE } from "../support/browser.ts";
import { DISPATCH, prepare, states, untilOver } from "../support/dispatch.ts";
import { hostOn, logIn } from "../support/forges.ts";
import { forgeProgram } from "../support/hosted.ts";
import { script } from "../support/programs.ts";
import { finished, git, makeRepository, put, start } from "../support/repository.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

const CODE = `import { quote } from "./quote.ts";

/** Writes rows as CSV. */
export function toCsv(rows: string[][]): string {
  return rows.map((row) => row.join(",")).join("\\n");
}
`;
const LOCK = Array.from({ length: 3000 }, (_, at) => `"package-${at}": "1.0.0"\n`).join("");

const fileIn = (page, name) => page.getByRole("region", { name, exact: true });
const promptsFor = async (world, label) => (await world.json(["queue", "list", label, "--all"])).prompts;

async function comment(page, path, line, text) {
  await page.press(`Comment on line ${line} of ${path}`);
  await page.getByRole("textbox", { name: `Comment on ${path}:${line}` }).fill(text);
}

browserTest("a review keeps its place, its comments and its marks, and the comments go as one prompt", async () => {
  await using world = new World();
  await makeRepository(world, { "src/csv.ts": CODE });
  declareListener(world);
  const agent = await world.json(["new", "-a", "bot", "-n", "left"]);
  const code = CODE.replace("row.join", "row.map(quote).join");
  put(agent.worktree, { "src/csv.ts": code, "both.txt": "left one\nleft two\n", "a-lock.json": LOCK });
  await world.json(["race", "word-race", "--agents", "touch won,false"]);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "changes" });
  await page.shows("winner");
  await page.follow(/^left/);
  await fileIn(page, "src/csv.ts").locator(".hljs-keyword").first().waitFor();
  assert.equal(await fileIn(page, "a-lock.json").locator(".line").count(), 0, "a lock file is folded");

  await comment(page, "both.txt", 2, "word-");
  put((await start(world, "a-first")).worktree, { "both.txt": "other\n" });
  await page.shows("Conflicts with a-first in both.txt");
  await page.keyboard.type("one");
  await fileIn(page, "a-lock.json").getByRole("button").first().click();
  await comment(page, "a-lock.json", 3, "word-two");
  await page.getByRole("button", { name: "Comment on line 500 of a-lock.json" }).scrollIntoViewIfNeeded();
  assert((await page.getByRole("button", { name: "Merge" }).boundingBox()).y > 0, "the toolbar stays in view");
  await page.getByLabel("Viewed both.txt").check();
  await page.getByLabel("Viewed src/csv.ts").check();
  const stored = () => server.post("_review", JSON.stringify({ target: agent.id }));
  await until("both marks are stored", async () => (await stored()).viewed.length === 2);

  await page.view("board");
  await page.view("changes");
  await page.waitForURL(new RegExp(agent.id));
  put(agent.worktree, { "src/csv.ts": `// More.\n${code}`.replace("row.map", "row.flatMap") });
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await page.shows("1 of 3 viewed");
  assert.equal(await page.locator("section.file").last().getAttribute("aria-label"), "a-lock.json");
  await fileIn(page, "src/csv.ts").getByText("changed since viewed").waitFor();
  assert.equal(await page.getByRole("textbox", { name: "Comment on a-lock.json:3" }).inputValue(), "word-two");
  await page.press("Side by side");
  await page.locator(".line:has(.removed + .added)").getByText("flatMap").waitFor();
  await page.getByRole("button", { name: "Comment on line 1 of src/csv.ts" }).press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.locator("textarea:focus[aria-label='Comment on src/csv.ts:2']").waitFor();
  await page.audit("review");

  await page.press("Send comments (2)");
  await untilHeard(world, agent, /both\.txt:2[^]*left two[^]*word-one[^]*a-lock\.json:3[^]*word-two/);
  await page.shows("Send comments (0)");
  await server.post("_review_send", JSON.stringify({ target: agent.id, what: "comments" }));
  assert.equal((await promptsFor(world, "left")).length, 1);

  const { id } = await world.json(["new", "-a", "shell", "-n", "bare"]);
  const comments = [{ id: "a", path: "a", line: 1, isRemoved: false, code: "x", text: "y" }];
  await server.post("_review_save", JSON.stringify({ worktree: id, comments, viewed: [] }));
  const { error } = await server.post("_review_send", JSON.stringify({ target: id, what: "comments" }));
  assert.equal(error.code, "not_an_agent");
  assert.equal((await server.post("_review", JSON.stringify({ target: id }))).comments[0].sentAt, null);
  await world.json(["kill", id]);
  await world.json(["rm", id]);
});

browserTest("Merge can be stopped, leaves a trace of a failure, and takes only what was shown", async () => {
  await using world = new World();
  const { root } = world;
  const check = script(
    world,
    "judge",
    `while [ -e ${root}/hold ]; do touch ${root}/checking; sleep 0.05; done; echo API_TOKEN=hunter2hunter2; echo "It says $(cat new)"; grep -q good new`,
  );
  const first = await makeRepository(world, { ".agentgrid.json": { check, protected: ["file.txt"] } });
  declareListener(world);
  const agent = await world.json(["new", "-a", "bot", "-n", "a", "--trust"]);
  put(agent.worktree, { new: "bad\n" });
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: `changes/${agent.id}`, ...PHONE });
  const tap = (name) => page.getByRole("button", { name, exact: true }).tap();
  await tap("Merge");
  await tap("Check and merge");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.reload();
  await fileIn(page, "Check").getByText("It says bad").waitFor();
  assert.doesNotMatch(await fileIn(page, "Check").textContent(), /hunter2/);
  await page.audit("review-failed");
  await tap("Send back to a");
  await fileIn(page, "Check").getByText("Sent back to a").waitFor();
  assert.equal(await page.locator(".notice.failed").count(), 0);
  await untilHeard(world, agent, /It says bad/);
  await server.post("_review_send", JSON.stringify({ target: agent.id, what: "problem" }));
  assert.equal((await promptsFor(world, "a")).length, 1);

  put(agent.worktree, { new: "good first\n" });
  await tap("Merge");
  await tap("Show it as it is now");
  await page.shows("good first");
  await page.shows("of another version");
  await tap("Merge");
  await page.shows("The branch moves only if");
  put(agent.worktree, { "new": "good second\n", "file.txt": "mine\n" });
  await tap("Check and merge");
  await tap("Show it as it is now");
  await page.shows("good second");

  put(root, { hold: "" });
  await tap("Merge");
  await page.getByLabel("Merge the changes to protected files too: file.txt").check();
  await tap("Check and merge");
  await until("the check runs", () => readText(`${root}/checking`) !== undefined);
  await tap("Stop");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  Deno.removeSync(`${root}/hold`);
  await page.audit("review-merge");
  assert.equal(await git(world, world.project, "rev-parse", "main"), first);
  await tap("Check and merge");
  await page.shows("Merged a into main");
  await fileIn(page, "Check").getByText("It says good second").waitFor();
  assert.equal(readText(`${world.project}/new`), "good second\n");
});

browserTest("a run's check and verdict stand beside a task's diff, and comments go back to the run", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >>$task");
  const objects = `[ -e ${world.root}/lenient ] || { echo "Too short."; echo "Say more."; exit 1; }`;
  await world.attempt([...DISPATCH, "--reviewer", script(world, "reviewer", objects)]);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: "changes" });
  await page.getByRole("region", { name: "Worktrees" }).getByText("blocked").waitFor();
  await page.visit("changes/T1");
  await fileIn(page, "Check").getByText("The run's check passed.").waitFor();
  await fileIn(page, "Reviewer").getByText("Say more.").waitFor();
  assert.equal(await page.getByText("of another version").count(), 0);

  put(world.root, { lenient: "" });
  await comment(page, "T1", 1, "Once more");
  await page.press("Send comments (1)");
  await fileIn(page, "Reviewer").getByText("Approved by reviewer.").waitFor();
  await page.shows("The work has changed since this was shown.");
  await untilOver(world);
  assert.deepEqual(await states(world), ["review"]);

  // The agent's id leads nowhere once its task has merged.
  await page.follow("All changes");
  await page.follow(/^T1 One/);
  await page.getByRole("button", { name: "Merge" }).waitFor();
  await world.json(["merge", "T1"]);
  await page.locator("main").getByText("merged as").waitFor();
});

const hasGitea = Boolean(forgeProgram("gitea"));

browserTest(
  `a pull request stands beside the diff, and says which version it is of${
    hasGitea ? "" : " (skipped: gitea is not installed)"
  }`,
  async () => {
    await using hosted = await hostOn("gitea");
    await using world = new World();
    await makeRepository(world);
    await logIn(world, hosted);
    const { id, worktree } = await finished(world, "feat/login");
    put(worktree, { "login.txt": "one\n" });
    const { commit, pull_request: { url } } = await world.json(["pr", id]);
    await using server = await serve(world);
    await using page = await openPage(world, server, { at: `changes/${id}`, ...PHONE });
    const panel = fileIn(page, "Pull request");
    assert.equal(await panel.getByRole("link", { name: "#1 open" }).getAttribute("href"), url);

    await hosted.setStatus(commit, "success");
    using database = new DatabaseSync(`${world.state}/state.db`, { timeout: 10_000 });
    database.exec("UPDATE pull_requests SET asked_at = asked_at - 3600000, checked_at = checked_at - 3600000");
    await panel.getByText("#1 open, CI passed").waitFor();
    assert.doesNotMatch(await panel.innerText(), /another version/);
    put(worktree, { "login.txt": "two\n" });
    await page.press("Refresh");
    await panel.getByText("of another version").waitFor();
    await page.shows("two");
    await page.press("Merge");
    await page.shows("This merges into your own main, and not on the forge");
    await page.audit("review-pull");
  },
  "chromium",
  { ignore: !hasGitea },
);
