import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Row } from "../../../../overview/overview.ts";
import { addressOf, go } from "../address.ts";
import { FormDialog } from "../form_dialog.tsx";
import { AgentField } from "../new_agent.tsx";
import { moveOutbox } from "../outbox.tsx";
import { act, announce, type Answer } from "../requests.ts";

/** An agent with no pane works for a dispatcher, which would start it again unless its task were blocked. */
function stop({ id, host, pane, task }: Row): Promise<unknown> {
  if (pane || !task) return act("pane_interrupt", { target: id }, { place: { host } });
  return act("task_update", { id: task.id, state: "blocked", note: "you stopped it" }, {
    place: { host, folder: task.folder },
  });
}

export function Actions({ row }: { row: Row }): VNode {
  const { id, label, grid, host, pane, status, worktree, conversation, task } = row;
  const [asked, setAsked] = useState<"fork" | "handoff">();
  const dialog = {
    place: { host },
    onClose: () => setAsked(undefined),
    onDone({ result }: Answer<{ id: string; warning?: string }>): void {
      announce({ result, view: result?.warning ? [result.warning] : [], remedies: [] });
      if (result && asked === "handoff") moveOutbox(id, result.id);
      go(addressOf("agent", result?.id));
    },
  };
  return (
    <div class="row actions">
      {(pane ? status === "running" : task?.state === "doing") && (
        <button type="button" onClick={() => stop(row)}>Stop</button>
      )}
      {pane && !host && <a class="button" href={addressOf("terminals", grid, { zoom: id })}>Terminal</a>}
      {worktree && <a class="button" href={addressOf("changes", id)}>Review</a>}
      {conversation && <button type="button" onClick={() => setAsked("fork")}>Fork</button>}
      {conversation && <button type="button" onClick={() => setAsked("handoff")}>Hand off</button>}
      {asked === "fork" && (
        <FormDialog
          {...dialog}
          title={`Fork ${label}`}
          verb="Fork it"
          callFor={(
            { name, prompt },
          ) => ["agent_fork", { target: id, name: name || undefined, prompt: prompt || undefined }]}
        >
          <p>A copy goes on from here in a new worktree, with the work so far.</p>
          <label>
            Name<input name="name" autocapitalize="off" placeholder={`${label}-2`} />
          </label>
          <label>
            First prompt<textarea name="prompt" rows={3} />
          </label>
        </FormDialog>
      )}
      {asked === "handoff" && (
        <FormDialog
          {...dialog}
          title={`Hand ${label} off`}
          verb="Hand it off"
          callFor={({ to, prompt }) => ["agent_handoff", { target: id, to, prompt: prompt || undefined }]}
        >
          <p>This agent is ended. Another carries on in the same folder, from a brief of the conversation.</p>
          <AgentField label="To" name="to" isRequired />
          <label>
            What it is to do now<textarea name="prompt" rows={3} placeholder="Carry on" />
          </label>
        </FormDialog>
      )}
    </div>
  );
}
