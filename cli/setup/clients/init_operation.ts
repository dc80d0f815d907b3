import * as z from "zod/mini";
import { type Client, CLIENTS } from "../../agents/clients.ts";
import { cancelled } from "../../platform/ask.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, EXIT, usageError } from "../../platform/errors.ts";
import { repositoryOf } from "../../platform/git/repository.ts";
import { defineOperation, optionalText, toggle } from "../../platform/operation.ts";
import { PROJECT_FILE } from "../../worktrees/project.ts";
import { presentProjectFile, type ProjectFile, proposeProjectFile } from "./project_file.ts";
import { isPresent, register, type Registration } from "./register.ts";

const NAMES = CLIENTS.map(({ name }) => name).join(",");
const VERBS = {
  write: ["wrote", "would write"],
  remove: ["removed", "would remove"],
  keep: ["kept your edited", "would keep your edited"],
};

const INPUT = z.object({
  clients: optionalText(`A comma list of ${NAMES.replaceAll(",", ", ")}`),
  all: toggle("Every client that is found"),
  project: toggle("Write this repository's .agentgrid.json, and set up no client unless one is named"),
  dry_run: toggle("Show what would change, and change nothing"),
  remove: toggle("Take the server and the skills out again"),
});

function clientsNamed(list: string): Client[] {
  return [...new Set(list.toLowerCase().split(",").map((name) => name.trim()))].map((name) => {
    const client = CLIENTS.find((client) => client.name === name);
    if (client) return client;
    throw usageError(`"${name}" is not a client`, `Clients: ${NAMES}`);
  });
}

async function chooseClients(context: Context, input: z.output<typeof INPUT>): Promise<Client[]> {
  if (input.clients !== undefined && input.all) throw usageError("Give --clients or --all, not both", "Leave one out.");
  if (input.clients !== undefined) return clientsNamed(input.clients);
  const found = CLIENTS.filter((client) => isPresent(context, client));
  if (found.length === 0) {
    throw new AgentgridError("no_clients", "No agent that speaks MCP was found", {
      hint: `Install one, or name it: --clients ${NAMES}`,
    });
  }
  if (input.all || input.dry_run) return found;
  if (!context.isInteractive) {
    throw new AgentgridError("needs_consent", `Found ${found.map(({ title }) => title).join(", ")}`, {
      hint: `Pass --all, or choose with --clients ${found.map(({ name }) => name).join(",")}`,
      exitCode: EXIT.needsPerson,
    });
  }
  const chosen = await (await import("@clack/prompts")).multiselect({
    message: input.remove ? "Take agentgrid out of which?" : "Which should get the MCP server and the skills?",
    options: found.map(({ name, title }) => ({ value: name, label: title })),
    initialValues: found.map(({ name }) => name),
  });
  if (typeof chosen === "symbol") throw cancelled();
  return found.filter(({ name }) => chosen.includes(name));
}

export default defineOperation({
  effect: "write",
  details:
    "In a repository with no .agentgrid.json it also proposes one, from the package manager, the tests and the " +
    "ignored .env files. It keeps comments, other entries and symlinks, and leaves a file that it cannot parse alone. " +
    "Running it again changes nothing.",
  input: INPUT,

  async run(context, input): Promise<{ dry_run: boolean; clients: Registration[]; project?: ProjectFile }> {
    const { project: isWanted = false, dry_run = false, remove, all } = input;
    if (isWanted && remove) throw usageError("--remove is for clients", `To remove ${PROJECT_FILE}, delete it.`);
    const namesClients = all || input.clients !== undefined;
    const clients = isWanted && !namesClients ? [] : await chooseClients(context, input);
    // A command that names its clients asks nothing.
    const asking = namesClients && !isWanted ? Object.create(context, { isInteractive: { value: false } }) : context;
    const project = (isWanted || (!remove && repositoryOf(context.cwd))) &&
      await proposeProjectFile(asking, { isWanted, isDryRun: dry_run });
    return {
      dry_run,
      clients: clients.map((client) => register(context, client, input)),
      ...(project && (isWanted || project.proposal) && { project }),
    };
  },
  present: ({ dry_run, clients, project }) => [
    ...clients.flatMap(({ client, result, reason, changes }) => [
      {
        text: `${client}: ${dry_run && result !== "failed" ? "would be " : ""}${result}${reason ? `: ${reason}` : ""}`,
        tone: result === "failed" ? "bad" as const : "good" as const,
      },
      ...changes.map(({ path, action }) => `  ${VERBS[action][Number(dry_run)]} ${path}`),
    ]),
    ...(!dry_run && clients.some(({ result }) => result === "registered")
      ? ["An agent that is running picks this up when it next starts."]
      : []),
    ...(project ? presentProjectFile(project) : []),
  ],
  exitCode: ({ clients }) => clients.some(({ result }) => result === "failed") ? EXIT.failed : EXIT.ok,
});
