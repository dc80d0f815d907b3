import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Agent } from "../../../terminal/status/describe.ts";
import { go } from "./address.ts";
import { appState } from "./connection.ts";
import { FormDialog } from "./form_dialog.tsx";
import { chooseGrid, currentGrids } from "./grids.ts";

export function AgentField(
  { label, name, isRequired = false }: { label: string; name: string; isRequired?: boolean },
): VNode {
  return (
    <>
      <label>
        {label}
        <input
          name={name}
          list="agents"
          required={isRequired}
          placeholder={isRequired ? undefined : "shell"}
          autocapitalize="off"
          autocomplete="off"
        />
      </label>
      <datalist id="agents">{appState.setting.agents.map((name) => <option key={name} value={name} />)}</datalist>
    </>
  );
}

/** `onStarted` gives the address to go to. */
export function NewAgent({ label, onStarted }: { label: string; onStarted(agent: Agent): string }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { grid } = currentGrids();
  return (
    <>
      <button type="button" class="primary" onClick={() => setOpen(true)}>{label}</button>
      {isOpen && (
        <FormDialog<{ panes: Agent[] }>
          title={label}
          verb="Start"
          onClose={() => setOpen(false)}
          callFor={({ agent }) =>
            grid === undefined
              ? ["grid_create", { size: "1x1", agent: agent || "shell" }]
              : ["pane_add", { grid, agent: agent || "shell" }]}
          onDone={({ result }) => {
            const agent = result?.panes[0];
            if (!agent) return;
            chooseGrid(agent.grid);
            go(onStarted(agent));
          }}
        >
          <AgentField label="Agent or command" name="agent" />
        </FormDialog>
      )}
    </>
  );
}
