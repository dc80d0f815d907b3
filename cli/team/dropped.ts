// Finds the files that a team's agents have dropped, and has each handled once.
import { DROP_FOLDER, dropFolderOf, type Dropped, droppedIn, setAside, takeOut } from "../launch/drop_folder.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { Git } from "../platform/git/client.ts";
import { repositoryOf } from "../platform/git/repository.ts";
import { lock } from "../platform/locks.ts";
import { basename, dirname } from "../platform/paths.ts";
import { fieldsIn } from "../platform/settings_file.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import { type AgentInfo, listAgents } from "../terminal/registry/agents.ts";
import { checkMail, post } from "./mail/post.ts";
import { carryOut, memberNamed, refusal, requestIn, senderIn, tell } from "./requests.ts";

/** A file that does not parse yet may still be being written. */
const WRITING_MS = 1500;

/** Each drop folder of a team, and when the first team that uses it was opened. */
function foldersOf(allPanes: readonly Pane[]): Map<string, number> {
  const folders = new Map<string, number>();
  for (const { record: { program, createdAt } } of allPanes.filter(({ record }) => record.program.traits.isTeammate)) {
    const folder = dropFolderOf(program.cwd);
    folders.set(folder, Math.min(folders.get(folder) ?? Infinity, createdAt));
  }
  return folders;
}

/** Undefined if git cannot say, and then no file is run. */
async function trackedIn(context: Context, folder: string): Promise<string[] | undefined> {
  if (!repositoryOf(folder)) return [];
  const { code, stdout } = await new Git(context, dirname(folder)).attempt([
    "ls-files",
    "-z",
    "--",
    `:(icase)${DROP_FOLDER}`,
  ]);
  return code === 0 ? stdout.split("\0").map((path) => normalizeName(basename(path))) : undefined;
}

async function handle(context: Context, folder: string, file: Dropped): Promise<void> {
  const teammates = (await listAgents(context)).filter(({ record, observation }) =>
    observation && record.program.traits.isTeammate
  );
  const teamOf = ({ record }: AgentInfo): AgentInfo[] =>
    teammates.filter((other) => other.record.grid.id === record.grid.id);
  // Only an agent that works there, in a team that was open by then, can have written it.
  const writers = teammates.filter((agent) =>
    dropFolderOf(agent.record.program.cwd) === folder &&
    teamOf(agent).some(({ record }) => record.createdAt <= file.modifiedAt)
  );
  let sender: AgentInfo | undefined;
  let isTaken = false;
  try {
    if ("fault" in file.content) throw refusal(file.content.fault);
    const fields = fieldsIn(file.content.text, file.name);
    // The sender is found first, so that it is told of any other fault.
    sender = memberNamed(writers, senderIn(fields));
    const request = requestIn(fields);
    // It is taken first, so that a crash cannot have it run twice.
    if ((isTaken = takeOut(folder, file))) await carryOut(context, teamOf(sender), sender, request);
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    if (!sender && error.code === "bad_file" && Math.abs(Date.now() - file.modifiedAt) < WRITING_MS) return;
    setAside(folder, file, { reason: error.message, isTaken });
    const text = checkMail(`${DROP_FOLDER}/${file.name} was set aside: ${error.message}`.slice(0, 2000));
    if (sender) await tell(context, sender, text);
    else await post(context, { from: { kind: "agentgrid", label: "agentgrid" }, to: undefined, text });
  }
}

/** Handles what has been dropped. True if there was any, and so may be more. */
export async function handleDropped(context: Context, allPanes: readonly Pane[]): Promise<boolean> {
  let hasMore = false;
  for (const [folder, since] of foldersOf(allPanes)) {
    if (droppedIn(folder, since).length === 0) continue;
    using _lock = await lock(context.state.lockFile("dropped"), context.signal);
    const tracked = await trackedIn(context, folder);
    const files = droppedIn(folder, since, (name) => tracked !== undefined && !tracked.includes(normalizeName(name)));
    for (const file of files) await handle(context, folder, file);
    hasMore ||= files.length > 0;
  }
  return hasMore;
}
