// Runs inside Cline, before Cline's own code. It notes each status that this process writes to a conversation's
// manifest, and wakes agentgrid. The manifest alone would not do: after a resume it still names the first process,
// and any other Cline that then starts takes the conversation for dead and marks it as failed.
import process from "node:process";

// An `import` would fix the module's exports before they are replaced.
const fs = process.getBuiltinModule("node:fs");
const { spawn } = process.getBuiltinModule("node:child_process");
const { writeFileSync } = fs;

const MANIFEST = /\/([^/]+)\/\1\.json$/;
const LIVE = ["running", "pending", "idle"];

const { env } = process;
const path = env.AGENTGRID_CLINE_STATE;
let state = {};

function note(conversation, { status }) {
  const isNews = conversation === state.conversation
    ? status !== state.status && status !== "failed"
    : LIVE.includes(status) && !conversation.includes("__");
  if (!isNews) return;
  state = { conversation, status, at: Date.now() };
  writeFileSync(`${path}.tmp`, JSON.stringify(state));
  fs.renameSync(`${path}.tmp`, path);
  const wake = ["set-hook", "-R", "-p", "-t", env.TMUX_PANE ?? "", "pane-title-changed"];
  spawn("tmux", wake, { stdio: "ignore" }).on("error", () => {}).unref();
}

fs.writeFileSync = (file, text, ...rest) => {
  writeFileSync(file, text, ...rest);
  try {
    const conversation = MANIFEST.exec(file)?.[1];
    if (conversation) note(conversation, JSON.parse(text));
  } catch {
    // Our trouble must not end a turn.
  }
};

// What was set only to load this file must not reach the commands that the agent runs.
env.BUN_OPTIONS = env.BUN_OPTIONS?.replace(/"--preload=[^"]*\/(status|refusal)_hook\.mjs"/g, "").trim() ?? "";
if (env.BUN_OPTIONS === "") delete env.BUN_OPTIONS;
delete env.AGENTGRID_CLINE_STATE;
