// Runs inside OpenCode. It keeps a small state file current for agentgrid, and wakes agentgrid when that changes.
// The file is named after the process, so a nested OpenCode, which inherits this plugin, cannot pass for the pane's.
import { spawn } from "node:child_process";
import { renameSync, writeFileSync } from "node:fs";
import process from "node:process";

function server(_host, options) {
  const path = `${options.folder}/opencode-${process.pid}.json`;
  const subAgents = new Set();
  const busy = new Set();
  const dialogs = new Map();
  const retries = new Map();
  let conversation;
  let written;

  function publish() {
    const [dialog] = dialogs.values();
    const [retry] = retries.values();
    const state = JSON.stringify({ conversation, busy: busy.size > 0, dialog: dialog?.kind, retry });
    if (state === written) return;
    written = state;
    try {
      writeFileSync(`${path}.tmp`, state);
      renameSync(`${path}.tmp`, path);
    } catch {
      // agentgrid falls back on the screen. Its trouble must not end a turn.
    }
    const wake = ["set-hook", "-R", "-p", "-t", process.env.TMUX_PANE ?? "", "pane-title-changed"];
    spawn("tmux", wake, { stdio: "ignore" }).on("error", () => {}).unref();
  }

  function endTurn(session) {
    busy.delete(session);
    retries.delete(session);
    for (const [id, dialog] of dialogs) if (dialog.session === session) dialogs.delete(id);
  }

  function event({ event: { type, properties } }) {
    const session = properties?.sessionID;
    if (/^session\.(created|updated)$/.test(type) && properties.info?.parentID) subAgents.add(properties.info.id);
    else if (type === "session.status" && properties.status.type === "idle") endTurn(session);
    else if (type === "session.status") {
      busy.add(session);
      const { message, next } = properties.status;
      if (next) retries.set(session, { message, next, at: Date.now() });
      else retries.delete(session);
      if (!subAgents.has(session)) conversation = session;
    } else if (type === "permission.asked" && !options.isAuto) {
      dialogs.set(properties.id, { session, kind: "permission prompt" });
    } else if (type === "question.asked") dialogs.set(properties.id, { session, kind: "question" });
    else if (/^(permission|question)\.(replied|rejected)$/.test(type)) dialogs.delete(properties.requestID);
    else return;
    publish();
  }

  publish();
  return Promise.resolve({ event });
}

export default { id: "agentgrid", server };
