import type { Context } from "../platform/context.ts";
import { type Dependency, enqueueMission } from "../terminal/delivery/missions.ts";
import { ended, enqueuePrompt, type Prompt } from "../terminal/delivery/prompts.ts";
import { send } from "../terminal/delivery/send.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { ensureWatcher } from "../terminal/status/watcher_start.ts";
import type { Program } from "../terminal/windows/program.ts";

export interface Assignment {
  program: Program;
  /** As `cleanText` gives it. */
  prompt?: string | undefined;
  /** Makes it safe to send the prompt again. It is for a single pane. */
  requestId?: string | undefined;
  /** It goes on in a conversation, and so cannot take the prompt as it starts. */
  isResuming?: boolean;
  /** The positions of the panes that must be done before the prompt goes in. They form no cycle. */
  after?: readonly number[] | undefined;
}

/** Stores each pane's first prompt, in the order of the panes. */
export async function enqueueInitialPrompts(
  context: Context,
  observations: readonly PaneObservation[],
  assignments: readonly Assignment[],
  { skipsShells = false } = {},
): Promise<Prompt[]> {
  const entries = observations.map((observation, at) => ({ observation, ...assignments[at] as Assignment }));
  const sendAll = (members: typeof entries, text: string, requestId?: string): Promise<Prompt[]> =>
    send(context, members.map(({ observation }) => observation), {
      text,
      requestId,
      mayQueue: true,
      isImplicitTarget: () => skipsShells,
    });
  const filed: Prompt[] = [];
  for (const [text, members] of Map.groupBy(entries, ({ program }) => program.liftedPrompt)) {
    if (text) filed.push(...await sendAll(members, cleanText(text)));
  }

  const isLater = ({ after, observation }: typeof entries[number]): boolean =>
    Boolean(after?.length) && observation.foreground.kind !== "shell";
  for (const [text, members] of Map.groupBy(entries.filter((entry) => !isLater(entry)), ({ prompt }) => prompt)) {
    if (!text) continue;
    const [given = [], others = []] = [true, false].map((isGiven) =>
      members.filter(({ program }) => (program.declared?.prompt !== undefined) === isGiven)
    );
    const requestId = members[0]?.requestId;
    const start = { ...ended("typed", "it was given at the start"), state: "typed" } as const;
    const recipients = given.map(({ observation: { pane } }) => ({ pane, start }));
    if (given.length > 0) {
      filed.push(...enqueuePrompt(context.store, { text, requestId, mayQueue: true, recipients }).prompts);
    }
    if (others.length > 0) filed.push(...await sendAll(others, text, requestId));
  }

  // A mission names the missions that it follows, so those are stored first.
  const later = new Set(entries.filter((entry) => isLater(entry) && entry.prompt));
  const fileLater = (entry: typeof entries[number]): void => {
    if (!later.delete(entry)) return;
    const dependencies = (entry.after ?? []).flatMap((at) => entries[at] ?? []).map((earlier): Dependency => {
      fileLater(earlier);
      const { label, record: { id } } = earlier.observation.pane;
      return { agent: id, label, prompt: filed.findLast(({ agent_id }) => agent_id === id)?.id };
    });
    filed.push(...enqueueMission(context, entry.observation.pane, entry.prompt ?? "", dependencies));
  };
  const hasLater = later.size > 0;
  later.forEach(fileLater);
  if (hasLater) {
    context.state.notifyChange();
    await ensureWatcher(context);
  }
  return observations.flatMap(({ pane }) => filed.filter(({ agent_id }) => agent_id === pane.record.id));
}
