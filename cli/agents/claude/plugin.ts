// The plugin that each pane gets. It replaces an installed one of the same name, so it is the whole of plugin/.
import manifest from "../../../plugin/.claude-plugin/plugin.json" with { type: "text" };
import servers from "../../../plugin/.mcp.json" with { type: "text" };
import lead from "../../../plugin/agents/lead.md" with { type: "text" };
import reviewer from "../../../plugin/agents/reviewer.md" with { type: "text" };
import board from "../../../plugin/commands/board.md" with { type: "text" };
import broadcast from "../../../plugin/commands/broadcast.md" with { type: "text" };
import finalizeSession from "../../../plugin/commands/finalize-session.md" with { type: "text" };
import grid from "../../../plugin/commands/grid.md" with { type: "text" };
import joinDiscussion from "../../../plugin/commands/join-discussion.md" with { type: "text" };
import mail from "../../../plugin/commands/mail.md" with { type: "text" };
import recoverSession from "../../../plugin/commands/recover-session.md" with { type: "text" };
import restore from "../../../plugin/commands/restore.md" with { type: "text" };
import save from "../../../plugin/commands/save.md" with { type: "text" };
import setup from "../../../plugin/commands/setup.md" with { type: "text" };
import startDiscussion from "../../../plugin/commands/start-discussion.md" with { type: "text" };
import status from "../../../plugin/commands/status.md" with { type: "text" };
import hooks from "../../../plugin/hooks/hooks.json" with { type: "text" };
import findScript from "../../../plugin/scripts/find.sh" with { type: "text" };
import launchScript from "../../../plugin/scripts/launch.sh" with { type: "text" };
import setupScript from "../../../plugin/scripts/setup.sh" with { type: "text" };
import startScript from "../../../plugin/scripts/start.sh" with { type: "text" };
import wakeScript from "../../../plugin/scripts/wake.sh" with { type: "text" };
import { selfCommand } from "../../platform/self.ts";
import { shellLine } from "../../platform/shell.ts";
import { SKILLS } from "../skills.ts";

/** It has the program in bin/, and so no need of the installer. */
export const PLUGIN: Readonly<Record<string, string>> = {
  ".claude-plugin/plugin.json": manifest,
  ".mcp.json": servers,
  "agents/lead.md": lead,
  "agents/reviewer.md": reviewer,
  "bin/agentgrid": `#!/bin/sh\nexec ${shellLine(selfCommand())} "$@"\n`,
  "commands/broadcast.md": broadcast,
  "commands/grid.md": grid,
  "commands/restore.md": restore,
  "commands/save.md": save,
  "commands/setup.md": setup,
  "commands/status.md": status,
  "commands/start-discussion.md": startDiscussion,
  "commands/join-discussion.md": joinDiscussion,
  "commands/recover-session.md": recoverSession,
  "commands/finalize-session.md": finalizeSession,
  "commands/mail.md": mail,
  "commands/board.md": board,
  "hooks/hooks.json": hooks,
  "scripts/find.sh": findScript,
  "scripts/launch.sh": launchScript,
  "scripts/setup.sh": setupScript,
  "scripts/start.sh": startScript,
  "scripts/wake.sh": wakeScript,
  ...Object.fromEntries(Object.entries(SKILLS).map(([path, text]) => [`skills/${path}`, text])),
};
