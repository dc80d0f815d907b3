import type { Message } from "../agents/history.ts";
import { historyFor } from "../agents/copied_history.ts";
import { adapterNamed } from "../agents/registry.ts";
import { maskCredentials } from "../platform/credentials.ts";
import { messageOf } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { mainWorkTreeOf, repositoryOf } from "../platform/git/repository.ts";
import { shellLine } from "../platform/shell.ts";
import type { Store } from "../platform/store/store.ts";
import { type Conversation, loggedConversations } from "./conversations.ts";
import type { Project } from "./project.ts";
import type { Section, Source } from "./source.ts";

/** The key of the project that an agent worked in. Its folder may since have gone, or become another project's. */
function projectKeyOf({ place: { cwd }, gridProject, repository }: Conversation): string | undefined {
  try {
    // A project whose `.git` was deleted goes on as a plain folder.
    if (repository) return statOf(repository) ? repository : mainWorkTreeOf(repository);
    const isInGridProject = cwd.startsWith(`${gridProject}/`);
    const folder = (isInGridProject ? [cwd, gridProject] : [cwd]).find(statOf);
    return folder && (repositoryOf(folder) ?? Deno.realPathSync(isInGridProject ? gridProject : folder));
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}

function conversationsOf(store: Store, project: Project): Conversation[] {
  const keys = new Map<string, string | undefined>();
  return loggedConversations(store).filter((conversation) => {
    const folders = [conversation.repository, conversation.place.cwd, conversation.gridProject].join("\0");
    if (!keys.has(folders)) keys.set(folders, projectKeyOf(conversation));
    return keys.get(folders) === project.key;
  });
}

async function sectionOf({ type, line, text }: Message): Promise<Section> {
  // SQLite gives text back cut at a NUL.
  return {
    heading: type === "prompt" ? "prompt" : "reply",
    line,
    textLine: line,
    text: await maskCredentials(text.replaceAll("\0", " ").toWellFormed()),
  };
}

/** The transcripts of a project's grid agents. One that cannot be read is warned of, and left out. */
export async function findTranscripts(
  store: Store,
  project: Project,
  warn: (warning: string) => void,
): Promise<Source[]> {
  const sources: Source[] = [];
  for (const { id, adapter, place, agentId, label } of conversationsOf(store, project)) {
    const history = await historyFor({ id, adapter });
    const guarded = <T>(read: () => T): T | undefined => {
      try {
        return read();
      } catch (error) {
        warn(`Cannot read conversation ${id} of ${label}: ${messageOf(error)}`);
      }
    };
    const transcript = history && guarded(() => history.find(place, id));
    if (!transcript) continue;
    const key = `${adapter} ${id}`;
    const speaker = {
      agent: adapter,
      agent_id: agentId,
      label,
      conversation: id,
      resume: shellLine(["agentgrid", "resume", id]),
    };
    const updatedAt = (): number | undefined =>
      guarded(() => adapterNamed(adapter)?.terminal?.readTurns(place, id, Infinity).at(-1)?.updatedAt);
    const read = (): Promise<Section[]> => {
      const messages = guarded(() =>
        history.events(place, id, { withTools: false }).filter((event) => "text" in event)
      );
      // The next search tries again.
      if (!messages) source.stamp = "";
      return Array.fromAsync(messages ?? [], sectionOf);
    };
    const source: Source = {
      ...transcript,
      kind: "conversations",
      key,
      name: key,
      distance: 0,
      speaker,
      updatedAt,
      read,
    };
    sources.push(source);
  }
  return sources;
}
