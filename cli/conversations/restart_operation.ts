// Run by the wrapper of an agent that is asleep, with that pane's environment. It prints the code that starts it again.
import * as z from "zod/mini";
import { refusal } from "../platform/errors.ts";
import { defineOperation } from "../platform/operation.ts";
import { MASK } from "../platform/secrets.ts";
import { shellQuote } from "../platform/shell.ts";
import { setPaneOption } from "../platform/tmux/syntax.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { requirePlan } from "../restore/plan.ts";
import { enqueuePrompt, putFirst } from "../terminal/delivery/prompts.ts";
import { listPanes, onPane } from "../terminal/panes/listing.ts";
import { OPTION } from "../terminal/panes/options.ts";
import { changeProgram, markStarted, saveNotes } from "../terminal/panes/records.ts";
import { ensureWatcher, markFollowed } from "../terminal/status/watcher_start.ts";
import { planSlot, prepareFiles } from "../terminal/windows/slots.ts";
import { execLine } from "../terminal/windows/wrapper.ts";

export default defineOperation({
  effect: "write",
  input: z.object({ id: z.string() }),
  commandLine: { arguments: ["id"] },

  async run(context, { id }): Promise<object> {
    const { store, env } = context;
    const pane = (await listPanes(context)).find(({ record }) => record.id === id);
    if (!pane) throw refusal("cannot_resume", `The agent ${id} is no longer known`, "See: agentgrid list");
    const { record, label } = pane;
    const saved = savedPaneOf(context, record, label);
    const command = saved.command.includes(MASK) ? env.AGENTGRID_LINE ?? saved.command : saved.command;
    const failure = { code: "cannot_resume", what: `${label} cannot be woken` };
    const plan = await requirePlan(context, { ...saved, command, id: record.program.traits.follows }, failure);
    const { program, argv, env: ownEnv, conversation } = await planSlot(context, { ...plan.program, id });
    await prepareFiles(context, program, { isAlone: true });

    store.transaction(() => {
      changeProgram(store, id, program.record);
      markStarted(store, id);
      saveNotes(store, record, { conversation, moved_to: null });
      if (!program.liftedPrompt) return;
      // It sets the mode, which has to hold before any prompt goes in.
      const recipients = [{ pane, start: { state: "queued" } }] as const;
      const [first] = enqueuePrompt(store, { text: program.liftedPrompt, mayQueue: true, recipients }).prompts;
      if (first) putFirst(store, first);
    });
    await ensureWatcher(context, [
      onPane(pane, [
        setPaneOption(pane.id, OPTION.status, "starting"),
        setPaneOption(pane.id, OPTION.since, String(Date.now())),
        setPaneOption(pane.id, OPTION.sleep, "able"),
      ]),
      ...markFollowed(pane),
    ]);
    const code = `cd ${shellQuote(program.record.cwd)} && ${execLine(argv, ownEnv)}\n`;
    await ReadableStream.from([new TextEncoder().encode(code)]).pipeTo(Deno.stdout.writable, { preventClose: true });
    return {};
  },
  present: () => [],
});
