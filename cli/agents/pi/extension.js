// Runs inside Pi. It tells agentgrid which session Pi is in, and wakes agentgrid when Pi's status changes. It also adds
// the server of a discussion, and holds Pi to `--allow edits`, since Pi has no permissions of its own.
import { spawn } from "node:child_process";
import { lstatSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import process from "node:process";

const READING = ["read", "grep", "find", "ls"];
const EDITING = ["edit", "write"];
const WAKING = ["agent_start", "session_before_compact", "ui_prompt_start", "ui_prompt_end"];

function wake() {
  const args = ["set-hook", "-R", "-p", "-t", process.env.TMUX_PANE ?? "", "pane-title-changed"];
  spawn("tmux", args, { stdio: "ignore" }).on("error", () => {}).unref();
}

/** Where a write would land. It throws for a link that leads nowhere, and Pi then blocks the call. */
function realPath(path) {
  return lstatSync(path, { throwIfNoEntry: false })
    ? realpathSync(path)
    : join(realPath(dirname(path)), basename(path));
}

function allowOnlyEdits({ toolName, input }, { cwd }) {
  if (READING.includes(toolName)) return undefined;
  if (!EDITING.includes(toolName)) return { block: true, reason: "Only reading and editing files is allowed here." };
  const path = realPath(resolve(cwd, input.path.replace(/^@/, "").replace(/^~(?=\/|$)/, homedir)));
  // What is in these folders is run later, by git or by Pi.
  if (relative(realpathSync(cwd), path).split("/").some((name) => /^\.(\.|git|pi)$/i.test(name))) {
    return { block: true, reason: `Only the project's own files in ${cwd} may be changed.` };
  }
  // Pi has more ways to spell a path, so it gets the one that was checked.
  input.path = path;
}

export default function (pi) {
  const { folder, servers = {}, allow } = JSON.parse(process.env.AGENTGRID_PI ?? "{}");
  for (const [name, server] of Object.entries(servers)) pi.registerMcpServer(name, { ...server, exposure: "direct" });
  if (allow === "edits") pi.on("tool_call", allowOnlyEdits);
  for (const event of WAKING) pi.on(event, wake);
  pi.on("session_start", (_event, { sessionManager, cwd }) => {
    const path = `${folder}/pi-${process.pid}.json`;
    try {
      writeFileSync(`${path}.tmp`, JSON.stringify({ session: sessionManager.getSessionFile(), cwd }));
      renameSync(`${path}.tmp`, path);
    } catch {
      // agentgrid falls back on the screen. Its trouble must not stop Pi.
    }
    wake();
  });
}
