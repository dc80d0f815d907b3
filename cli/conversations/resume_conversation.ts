// `resume` with the id of a conversation that no agent of ours is in.
import { launchAgents } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { mainWorkTreeOf, projectOf } from "../platform/git/repository.ts";
import { shellLine } from "../platform/shell.ts";
import { withWarnings } from "../platform/view.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { requirePlan } from "../restore/plan.ts";
import { isNameOf, type Resumed, type Resuming } from "../sessions/resume.ts";
import { describeStarted } from "../sessions/started.ts";
import { firstFree } from "../terminal/panes/labels.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { loadAgents } from "../terminal/panes/records.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { programFor } from "../terminal/windows/inputs.ts";
import { placePane } from "../terminal/windows/place.ts";
import type { Program } from "../terminal/windows/program.ts";
import { findAdoptable } from "./adoption.ts";
import { withCopyOf, withNewFolder } from "./copy.ts";
import type { FoundConversation } from "./lookup.ts";
import { briefFor } from "./story.ts";

interface Start {
  program: Program;
  prompt: string | undefined;
  warning?: string;
}

/** As the agent of ours that last held it was started, or else plainly. */
function savedFor(context: Context, { id, adapter, place, agentId = "" }: FoundConversation): SavedPane {
  const record = loadAgents(context.store, [agentId]).get(agentId);
  const earlier = record && savedPaneOf(context, record, "");
  const plain = { agent: adapter, command: adapter, settings: place.settings };
  const { agent, command, settings, alias, variables, allow } = earlier?.agent === adapter
    ? earlier
    : plain as SavedPane;
  return {
    ...{ agent, command, settings, alias, variables, allow: allow === "all" ? allow : undefined },
    ...{ label: "", kind: "agent", cwd: place.cwd, conversation: id, has_messages: true },
  };
}

async function startFor(context: Context, found: FoundConversation, { agent, args, prompt }: Resuming): Promise<Start> {
  const { id, adapter, place, repository } = found;
  const cwd = statOf(place.cwd) ? place.cwd : (repository && mainWorkTreeOf(repository)) || projectOf(context.cwd);
  if (agent !== undefined && !await isNameOf(context, agent, adapter)) {
    const program = await programFor(context, { agent, args, cwd });
    const work = { conversations: [found], folder: cwd, ids: [] };
    return { program, prompt: await briefFor(context, work, { program, from: adapter, asks: prompt }) ?? prompt };
  }
  const earlier = savedFor(context, found);
  const saved = { ...earlier, command: [earlier.command, shellLine(args ?? [])].filter(Boolean).join(" ") };
  const failure = { code: "cannot_resume", what: `The conversation ${id} cannot be resumed` };
  if (cwd === place.cwd || saved.allow) {
    return { program: (await requirePlan(context, saved, failure)).program, prompt };
  }

  const { program } = await requirePlan(context, { ...saved, cwd, conversation: null, has_messages: false }, failure);
  if (!program.adapter?.terminal.readTurns(place, id, Infinity).length) {
    throw refusal(failure.code, `${failure.what}: its transcript is missing`, "See what there is: agentgrid adopt");
  }
  return {
    program: withCopyOf(program, id, place.cwd),
    prompt: withNewFolder(prompt, { from: place.cwd, to: cwd }),
    warning: `Its folder ${place.cwd} is gone, so a copy of it goes on in ${cwd}.`,
  };
}

/** `onPlaced` is called once its pane is there. */
export async function resumeConversation(
  context: Context,
  found: FoundConversation,
  { onPlaced, ...resuming }: Resuming & { onPlaced(): void },
): Promise<Resumed> {
  const allPanes = await listPanes(context);
  const holder = (await findAdoptable(context, allPanes)).find(({ agent }) => agent.conversation === found.id);
  if (holder) {
    const { id } = holder.pane;
    throw refusal("still_running", `That conversation is open in ${id}`, `Take it in with: agentgrid adopt ${id}`);
  }
  const { program, prompt, warning } = await startFor(context, found, resuming);
  const stem = found.label?.slice(0, 90) ?? program.record.name;
  const label = firstFree(allPanes.map(({ label }) => label), (count) => count > 1 ? `${stem}-${count}` : stem);
  const { resumed, forked } = program.record.traits;
  const launched = await launchAgents(context, {
    panes: [{ program, prompt, requestId: resuming.requestId, isResuming: true }],
    skipsShells: true,
    waitsForReplies: resuming.wait,
    async place() {
      const { id } = await placePane(context, {
        project: program.checkout ?? projectOf(program.record.cwd),
        label,
        program,
      });
      onPlaced();
      return { ids: [id] };
    },
  });
  const restored = resumed || forked ? "resumed" : "fresh";
  return withWarnings<Resumed>({ ...await describeStarted(context, launched), restored }, [warning]);
}
