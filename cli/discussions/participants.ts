// The panes of a discussion that `discuss start` opened.
import { type Context, onServer } from "../platform/context.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import { ProcessTable } from "../platform/processes/table.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { type AgentRecord, loadAgents } from "../terminal/panes/records.ts";
import { callerIdOf } from "../terminal/panes/targets.ts";
import { type Discussion, readerOf } from "./log.ts";
import { participantIn } from "./rules.ts";

/** The stored trait `seat` says which participant of which discussion an agent is. */
function participantOf({ id }: Discussion, { program }: AgentRecord): string | undefined {
  const { seat } = program.traits;
  return seat?.discussion === id ? seat.participant : undefined;
}

/** Each participant's pane. A resumed agent has two for a moment, and the live one counts. */
export async function participantPanes(context: Context, discussion: Discussion): Promise<Map<string, Pane>> {
  const allPanes = discussion.socket === null ? [] : await listPanes(onServer(context, discussion.socket));
  const liveLast = allPanes.toSorted((a, b) => Number(!a.published.exit) - Number(!b.published.exit));
  return new Map(liveLast.flatMap((pane) => {
    const participant = participantOf(discussion, pane.record);
    return participant ? [[participant, pane]] : [];
  }));
}

/** The participant in whose pane the caller runs. */
async function callingParticipant(context: Context, discussion: Discussion): Promise<string | undefined> {
  if (discussion.socket === null) return undefined;
  const needsPanes = context.tmux.callerPane && !context.env.AGENTGRID_AGENT_ID;
  const id = callerIdOf(context, needsPanes ? await listPanes(context) : []);
  const record = id && loadAgents(context.store, [id]).get(id);
  return record ? participantOf(discussion, record) : undefined;
}

/** The participant who acts: the one named, or else the one whose pane this is. Null means the user. */
export async function actorOf(
  context: Context,
  discussion: Discussion,
  named: string | undefined,
): Promise<string | null> {
  const own = await callingParticipant(context, discussion);
  const actor = named === undefined ? own : participantIn(discussion.state, named);
  if (own === undefined || own === actor) return actor ?? null;
  throw new AgentgridError("not_your_id", `You are ${own} in this discussion, and cannot act as ${actor}`, {
    hint: `Give "${own}" as agent_id.`,
  });
}

export async function requirePerson(context: Context, discussion: Discussion): Promise<void> {
  const own = await callingParticipant(context, discussion);
  if (own === undefined) return;
  throw new AgentgridError("needs_person", `This is for the person to do, and not for ${own}`, {
    hint: "Run it in a terminal that is not one of the discussion's panes.",
    exitCode: EXIT.needsPerson,
  });
}

/** Whether a participant can no longer be reached: it has left, or its pane or its MCP server has ended. */
export async function isGone(context: Context, discussion: Discussion, participant: string): Promise<boolean> {
  if (discussion.state.absent.includes(participant)) return true;
  if (discussion.socket !== null) {
    return (await participantPanes(context, discussion)).get(participant)?.published.exit !== "";
  }
  const { pid } = readerOf(context.store, discussion, participant);
  return pid !== null && !new ProcessTable().source.info(pid);
}
