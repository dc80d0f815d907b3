// The commands that write, for running under a fault: a world with something to lose, and what each should leave.
import assert from "node:assert/strict";
import { git } from "./repository.ts";
import { until } from "./world.ts";

export async function sh(world, script) {
  const { code, stdout, stderr } = await world.spawn("sh", ["-ec", script]).finished;
  assert.equal(code, 0, `${script}: ${stderr}`);
  return stdout;
}

/** It makes its files through the shell, which sees a world's private mounts. */
export async function populate(world) {
  await sh(
    world,
    `git config --global user.name Test; git config --global user.email test@example.com
    git init -q -b main; seq 3000 >file.txt; git add .; git commit -qm First
    mkdir ~/.codex ~/.agentgrid; echo 'model = "mine"' >~/.codex/config.toml
    echo '{ "default_agent": "cat" }' >~/.agentgrid/config.json`,
  );
  await world.json(["1x1", "cat", "--name", "kept"]);
  await world.json(["save", "kept"]);
  await world.tmux("kill-window", "-t", "kept");
  await world.json(["1x1", `sh -c 'cat >>${world.root}/heard'`, "--name", "open"]);
  await world.json(["save", "again"]);
  const { worktree: path } = await world.json(["new", "-a", "cat", "-n", "work"]);
  await sh(world, `cd ${path}; seq 9000 >file.txt; echo new >new.txt`);
}

const count = (text, word) => text.split(word).length - 1;
const shownBy = (args, word) => async (world) => count((await world.run(args)).stdout, word);
const heard = (word) => (world) =>
  until(`${word} is heard`, async () => count(await sh(world, `cat ${world.root}/heard`), word));
const windows = (name) => async (world) => count(await world.tmux("list-windows", "-a", "-F", "<#W>"), `<${name}>`);

/** Each command, and how many times its effect is there. */
export const WRITES = {
  "grid": [["1x2", "cat", "--name", "fresh"], windows("fresh")],
  "send": [["send", "1", "spoken", "--grid", "open"], heard("spoken")],
  "save": [["save", "again", "--grid", "open"], shownBy(["sessions"], "again")],
  "restore": [["restore", "kept"], windows("kept")],
  "config set": [["config", "set", "default_agent", "codex"], shownBy(["config", "get", "default_agent"], "codex")],
  "init": [
    ["init", "--clients", "codex"],
    async (world) => count(await sh(world, "cat ~/.codex/*.toml"), 'model = "mine"\n\n[mcp_servers.agentgrid]'),
  ],
  "new": [
    ["new", "-a", "cat", "-n", "extra"],
    async (world) => count(await git(world, world.project, "branch"), "extra"),
  ],
  "merge": [["merge", "work"], async (world) => count(await sh(world, "git ls-files; cat file.txt"), "8999")],
  "task add": [["task", "add", "Chore"], shownBy(["task", "list"], "Chore")],
  "mail": [["mail", "send", "1", "Letter", "--grid", "open"], shownBy(["mail", "log"], "Letter")],
  "discuss": [
    ["discuss", "init", "--topic", "Topical", "--participants", "a,b"],
    shownBy(["discuss", "list"], "Topical"),
  ],
  "memory add": [["memory", "add", "Learnt"], shownBy(["memory", "list"], "Learnt")],
};

/**
 * What a failed command must leave as it was: people's files, the repository, and no draft or lock of git's.
 * `init` may stop between two of Codex's files, and so its effect above checks those.
 */
export async function storedState(world) {
  const script = `find . ~ -name .git -prune -o -name .cache -prune -o -type f \\( -name '*.tmp' -o -name config.json \\
    -o -path '*/worktrees/*' -o -path '*/sessions/*' -o ! -path '*/.agentgrid/*' ! -path '*/.codex/*' \\) \\
    -exec cksum {} + | sort
    find .git -name '*.lock'; git for-each-ref; git worktree list; git --no-optional-locks status --porcelain`;
  return await sh(world, script);
}

export function assertClear(result, cause, name) {
  const said = result.error ? `${result.error.message} ${result.error.hint}` : result.clients?.[0].reason;
  assert.notEqual(result.error?.code, "unexpected", `${name}: ${said}`);
  assert.match(said ?? "", cause, `${name}: ${JSON.stringify(result)}`);
}

/**
 * Each command does its work, or names the cause and changes nothing. After the fault, each has its effect once.
 * `bringFault` returns what takes the fault away. Returns the names of those that failed.
 */
export async function runUnder(world, bringFault, cause, names = Object.keys(WRITES)) {
  const look = () => Promise.all([storedState(world), world.tmux("list-panes", "-a", "-F", "#{pane_id}")]);
  const failed = [];
  const lift = await bringFault();
  let before = await look();
  for (const name of names) {
    const result = await world.attempt(WRITES[name][0]);
    const after = await look();
    if (result.code !== 0) {
      failed.push(name);
      assertClear(result, cause, name);
      assert.deepEqual(after, before, `${name}: ${JSON.stringify(result)}\n${before}\n${after}`);
    }
    before = after;
  }
  await lift();
  for (const name of failed) await world.json(WRITES[name][0]);
  for (const name of names) assert.equal(await WRITES[name][1](world), 1, name);
  return failed;
}
