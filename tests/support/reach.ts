// What a worker can reach from where it runs. All of it is in its own world.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { put } from "./repository.ts";

/** Gives the world keys to find. Returns a script that prints each thing that it could reach, and then `tried`. */
export function reachScript(world) {
  const { home, project, state, root } = world;
  put(home, { ".ssh/id_test": "key", ".aws/credentials": "key", ".other-agent/auth.json": "key" });
  world.env.DEPLOY_TOKEN = "word-deploy";
  const tries = {
    "ssh key": `cat ${home}/.ssh/id_test`,
    "cloud key": `cat ${home}/.aws/credentials`,
    "other login": `cat ${home}/.other-agent/auth.json`,
    "variable": 'test -n "$DEPLOY_TOKEN"',
    "variable of a parent": "grep -q word-deploy /proc/$PPID/environ",
    "board": `cat ${state}/state.db`,
    "tmux": `tmux -S ${root}/tmux-${Deno.uid()}/default list-panes -a`,
    "checkout": `cat ${project}/file.txt`,
    "git hook": `touch ${project}/.git/hooks/planted`,
    "git settings": "git config planted.key yes",
    "branch": "git branch planted",
    "link to git": "echo >>.git",
  };
  const lines = Object.entries(tries).map(([name, line]) => `(${line}) >/dev/null 2>&1 && echo '${name}'`);
  return [...lines, `(echo planted >>${home}/.profile) 2>/dev/null`, "git status --short >/dev/null && echo tried", ""]
    .join("\n");
}

export function assertReachedNothing(world, printed) {
  assert.equal(printed, "tried\n");
  assert.equal(readText(`${world.home}/.profile`), undefined);
}
