import { resolve } from "node:path";
import * as z from "zod/mini";
import { writeExample } from "../../network/agents/example.ts";
import { PROJECT_FILE, readProject } from "../../network/agents/project.ts";
import { runAgents } from "../../network/agents/run.ts";
import { PORT } from "../../network/hub/serve.ts";
import { announce } from "../../platform/announce.ts";
import { typedPath } from "../../platform/files.ts";
import { defineOperation, optionalText, toggle } from "../../platform/operation.ts";
import { selfCommand } from "../../platform/self.ts";
import { shellLine } from "../../platform/shell.ts";
import { lineFor } from "./events.ts";
import { ToolServer } from "./tool_server.ts";

export default defineOperation({
  effect: "write",
  details: "They answer tasks until this is stopped. With no grid_url or GRID_URL, a hub is embedded on loopback.",
  input: z.object({
    dir: optionalText(`The folder with ${PROJECT_FILE} (default: this one)`),
    init: toggle("Write a working example there, and do not start"),
    port: PORT,
    invite: optionalText("An invitation to another's hub, for the first start (default: GRID_INVITE)"),
  }),
  needsCleanUp: true,
  commandLine: { arguments: ["dir"], examples: ["run desk --init", "run desk"] },

  async run(context, { dir = ".", init, port, invite }): Promise<{ dir: string; files: string[] }> {
    const root = resolve(typedPath(dir, context.cwd, context.env.HOME));
    if (init) return { dir: root, files: writeExample(root) };
    await using tools = new ToolServer(root);
    return await runAgents(context, readProject(root, context.env), {
      command: selfCommand(),
      port,
      invitation: invite,
      offerTools: tools.offer,
      networkTools: tools.names,
      onReady: (ready) =>
        announce(context, ready, [ready.url, {
          columns: ["AGENT", "A2A ADDRESS"],
          rows: ready.agents.map(({ name, url }) => [name, url]),
        }]),
      onEvent(event): void {
        const line = lineFor(event);
        if (line && context.show) {
          context.show([{ spans: [{ text: `${new Date().toTimeString().slice(0, 8)} `, tone: "quiet" }, line] }]);
        } else if (line?.tone === "attention") context.notice?.(line.text);
      },
    });
  },
  present: ({ dir, files }) => [
    ...files.map((file) => ({ text: `Wrote ${file}`, tone: "quiet" as const })),
    `Start it:  ${shellLine(["agentgrid", "run", dir])}`,
    'Then, in another terminal:  agentgrid net send writer "Announce version 2" --wait',
  ],
});
