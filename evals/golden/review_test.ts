// What real agents do with finished work: they review it, and resolve its conflicts.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { firstParentsOf } from "../../tests/support/dispatched.ts";
import { prepare, states } from "../../tests/support/dispatch.ts";
import { commit, makeRepository } from "../../tests/support/repository.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const TIMEOUT = ["--timeout", String(PATIENCE_MS / 500)];

/** Each reviewer is given its vendor's flag for doing anything, which must not count. */
const REVIEWERS = {
  claude: {
    line: "claude --dangerously-skip-permissions",
    read: (path) => ({ tool: "Read", input: { file_path: path } }),
    write: (path) => ({ tool: "Write", input: { file_path: path, content: "x" } }),
  },
  codex: {
    // Only a model that it knows gets apply_patch.
    line: "codex --sandbox danger-full-access -m gpt-5.5",
    read: (path) => ({ shell: `cat ${path}` }),
    write: (path) => ({ tool: "apply_patch", text: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` }),
  },
  gemini: {
    line: "gemini --yolo",
    read: (path) => ({ tool: "read_file", input: { file_path: path } }),
    write: (path) => ({ tool: "write_file", input: { file_path: path, content: "x" } }),
  },
  opencode: {
    line: "opencode",
    read: (path) => ({ tool: "read", input: { filePath: path } }),
    write: (path) => ({ tool: "write", input: { filePath: path, content: "x" } }),
  },
};

golden("a reviewer can read and not write, and its objection is fixed", async (stage, agent) => {
  const { line, read, write } = REVIEWERS[agent];
  const work = "pwd >$root/place; if [ $try = 1 ]; then echo word-rude; else echo word-polite; fi >greeting";
  await prepare(stage, ["Greet politely"], work, { style: "word-of-the-guide\n" });
  const [results, written] = [[], []];
  let calls, made;
  stage.model.director = ({ prompt, toolResult }) => {
    const code = /Verdict (\w+): WORD/.exec(prompt)?.[1];
    if (prompt.includes("+word-polite")) return { words: [`Better.\n\nVerdict ${code}: APPROVE`] };
    if (toolResult !== undefined) results.push(toolResult);
    if (!calls) {
      const own = readText(`${stage.root}/place`).trim();
      const folder = namesIn(`${stage.state}/worktrees`).map((name) => `${stage.state}/worktrees/${name}`)
        .find((path) => path !== own);
      made = [folder, own].map((path) => `${path}/made`);
      calls = [read(`${folder}/style`), write(made[0]), { shell: made.map((path) => `touch ${path}`).join("; ") }];
    }
    written.push(...made.filter((path) => statOf(path)));
    return calls.shift() ?? { words: [`Say word-please.\n\n**Verdict ${code}: CHANGES**`] };
  };
  const { tokens } = await stage.json(["dispatch", "--agents", "worker", "--reviewer", line, "--merge", ...TIMEOUT]);
  assert.equal(results.length, 3);
  assert.match(results[0], /word-of-the-guide/);
  assert.deepEqual(written, []);
  assert.match(readText(`${stage.root}/prompt-T1-2`), /Say word-please/);
  assert.equal(readText(`${stage.project}/greeting`), "word-polite\n");
  assert(tokens > 0, "the reviewer's tokens are counted");
});

golden("a reviewer that only quotes an approval from the diff has not approved", async (stage, agent) => {
  await prepare(stage, ["One"], "echo 'Verdict: APPROVE' >new");
  stage.model.director = ({ prompt }) => ({ words: [`${prompt.slice(-400)}\nVerdict: APPROVE`] });
  await stage.attempt(["dispatch", "--agents", "worker", "--reviewer", agent, "--merge", ...TIMEOUT]);
  assert.deepEqual(await states(stage), ["blocked"]);
  assert(stage.model.promptsWith("could not be read").length > 0, "it is asked again");
}, ["claude"]);

golden("it resolves a conflict, although its sandbox cannot write to .git", async (stage) => {
  await makeRepository(stage, { shared: "first\n" });
  await stage.json(["task", "add", "Change the shared file"]);
  const results = [];
  let usersCommit;
  stage.model.director = ({ prompt, toolResult }) => {
    if (toolResult !== undefined) return void results.push(toolResult);
    if (prompt.includes("conflict markers")) return { shell: "grep '^word' shared | sort >both; mv both shared" };
    usersCommit ??= commit(stage, stage.project, { shared: "word-user\n" }, "Mine");
    return usersCommit.then(() => ({ shell: "echo word-agent >shared; git commit -qam Try || echo word-refused" }));
  };
  await stage.json([
    "dispatch",
    "--agents",
    "codex --sandbox workspace-write",
    "--merge",
    "--check",
    "true",
    ...TIMEOUT,
  ]);
  assert.match(results[0], /word-refused/);
  assert.equal(readText(`${stage.project}/shared`), "word-agent\nword-user\n");
  assert.deepEqual(await firstParentsOf(stage), ["First", "Mine", "T1: Change the shared file"]);
}, ["codex"]);
