import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { makeRepository, put } from "./support/repository.ts";
import { HAS_BUBBLEWRAP } from "./support/sandbox.ts";
import { World } from "./support/world.ts";

const numbers = (count) => Array.from({ length: count }, (_, at) => `${at + 1}\n`).join("");

/** At four bytes a token, both forms together are under 10,000. */
async function fitting(mcp, tool, input) {
  const result = await mcp.call(tool, input);
  const bytes = new TextEncoder().encode(JSON.stringify(result)).length;
  assert(bytes < 40_000, `${tool} gave ${bytes} bytes`);
  return result;
}

async function partAt(mcp, tool, input, cursor) {
  let text = "";
  for (let result_page = cursor; result_page;) {
    const { structuredContent: page } = await fitting(mcp, tool, { ...input, result_page });
    assert(page.text.isWellFormed());
    [text, result_page] = [text + page.text, page.next_page];
  }
  return text;
}

async function mended(mcp, tool, input, text) {
  const [note, cursor] = /\n\[… \d+ characters left out: result_page (\S+) …\]\n/.exec(text);
  const middle = await partAt(mcp, tool, input, cursor);
  return text.replace(note, () => middle);
}

Deno.test("all of a long sandbox_run can be read, and it runs once", { ignore: !HAS_BUBBLEWRAP }, async () => {
  await using world = new World();
  await using mcp = await connect(world);
  const input = { command: ["seq 20000; yes '日本🙂' | head -n 9000 >&2; exit 3"] };
  const { structuredContent: { stdout, stderr, exit_code, left_out }, content } = await fitting(
    mcp,
    "sandbox_run",
    input,
  );
  assert.equal(exit_code, 3);
  assert.deepEqual(left_out.parts.map(({ path }) => path).filter((path) => path.startsWith("std")), [
    "stdout",
    "stderr",
  ]);
  assert.match(content.map(({ text }) => text).join(), /result_page/);
  assert.equal(await mended(mcp, "sandbox_run", input, stdout), numbers(20_000));
  assert.equal(await mended(mcp, "sandbox_run", input, stderr), "日本🙂\n".repeat(9000));
  assert.equal(await mcp.refusal("sandbox_run", { ...input, result_page: "gone:0" }), "unknown_page");
  assert.equal(readText(`${world.state}/logs/runs.jsonl`).match(/sandbox.run/g).length, 1);
});

Deno.test("a long diff, screen, log, list and error each fit, and lose nothing", async () => {
  await using world = new World();
  await makeRepository(world);
  const { id, worktree, pane } = await world.json(["new", "-a", "sh -c 'seq -f %060g 1500; exec cat'"]);
  await world.untilScreen(pane, /1500/);
  put(worktree, Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`file-${at}`, numbers(40)])));
  await using mcp = await connect(world, { args: ["--toolsets", "all"] });

  const whole = await world.json(["diff", id]);
  const { structuredContent: diff } = await fitting(mcp, "worktree_diff", { pane: id });
  assert.deepEqual(Object.keys(whole).filter((key) => !(key in diff)), ["code"]);
  assert.equal(await mended(mcp, "worktree_diff", { pane: id }, diff.patch), whole.patch);
  const { result_page } = diff.left_out.parts.find(({ path }) => path === `files[${diff.files.length}…]`);
  const rest = (await partAt(mcp, "worktree_diff", { pane: id }, result_page)).split("\n").map((line) =>
    JSON.parse(line)
  );
  assert.deepEqual([...diff.files, ...rest], whole.files);

  for (const [tool, command] of [["pane_read", "read"], ["agent_logs", "logs"]]) {
    const input = { pane: id, lines: 5000 };
    const { structuredContent: { text } } = await fitting(mcp, tool, input);
    assert.equal(await mended(mcp, tool, input, text), (await world.json([command, id, "--lines", "5000"])).text);
  }

  const { isError, structuredContent: { error } } = await fitting(mcp, "grid_status", { ["x".repeat(100_000)]: 1 });
  assert.equal(isError, true);
  assert.equal(error.code, "usage");
});

Deno.test(
  "output that was not kept can be had in the way that the result says",
  { ignore: !HAS_BUBBLEWRAP },
  async () => {
    await using world = new World();
    await using mcp = await connect(world);
    assert.match((await mcp.data("sandbox_run", { command: ["seq 200000"] })).warning, /write to a file.*download/);
    await mcp.data("sandbox_run", { command: ["seq 200000 >all.txt"], download: ["all.txt"] });
    assert.equal(readText(`${world.project}/all.txt`), numbers(200_000));
  },
);
