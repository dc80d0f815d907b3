// A plain command as the reviewer of a dispatch. evals/golden/review_test.ts has the real agents.
import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { linesOf } from "./support/dispatched.ts";
import { prepare, states } from "./support/dispatch.ts";
import { script } from "./support/programs.ts";
import { filesOf } from "./support/repository.ts";
import { World } from "./support/world.ts";

function reviewedBy(world, body, ...flags) {
  const noting = `root=${world.root}; echo >>$root/reviews .; printf %s "$AGENTGRID_PROMPT" >$root/asked`;
  return ["dispatch", "--agents", "worker", "--reviewer", script(world, "reviewer", `${noting}\n${body}`), ...flags];
}

Deno.test("a reviewer sees only work that passed, its objection is fixed, and what lands is what it approved", async () => {
  await using world = new World();
  await prepare(
    world,
    ["Greet politely"],
    'pwd >$root/place; echo "broken rude polite" | cut -d" " -f$try >greeting',
  );
  const review = `touch scribble; grep -q polite greeting || { printf "Say please"; exit 1; }
echo unseen >$(cat $root/place)/greeting`;
  await world.json(reviewedBy(world, review, "--merge", "--check", "! grep -s broken greeting"));
  assert.equal(linesOf(world, "reviews").length, 2);
  assert.match(readText(`${world.root}/prompt-T1-3`), /Say please/);
  assert.match(readText(`${world.root}/asked`), /T1: Greet politely[^]*Say please[^]*\+polite/);
  assert.deepEqual(await filesOf(world), ["file.txt", "greeting"]);
  assert.equal(readText(`${world.project}/greeting`), "polite\n");
});

Deno.test("work that a reviewer keeps refusing is blocked with the objection, also without --merge", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo $try >new");
  const { tasks: [task] } = await world.attempt(reviewedBy(world, "echo Still wrong; exit 1", "--retries", "9"));
  assert.equal(task.state, "blocked");
  assert.match(task.reason, /Still wrong/);
  assert.equal(linesOf(world, "reviews").length, 2);
});

Deno.test("a huge diff is in a file, and crowds no small one out of the prompt", async () => {
  await using world = new World();
  await prepare(world, ["One"], "seq 300000 >a-huge; echo small >b");
  await world.json(reviewedBy(world, "grep -qx +300000 review-*.txt", "--merge", "--retries", "0"));
  assert.match(readText(`${world.root}/asked`), /a-huge \(added, not shown\)[^]*review-\w+\.txt[^]*\+small/);
  assert.deepEqual(await filesOf(world), ["a-huge", "b", "file.txt"]);
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
});

Deno.test("a reviewer that cannot run approves nothing, and a shell is no reviewer", async () => {
  await using world = new World();
  await prepare(world, ["One"], "touch new");
  assert.equal((await world.attempt(["dispatch", "--agents", "worker", "--reviewer", "shell"])).error.code, "usage");
  await world.attempt(reviewedBy(world, "no-such-program", "--merge"));
  assert.deepEqual(await states(world), ["blocked"]);
  assert.deepEqual(linesOf(world, "starts"), ["T1"]);
});
