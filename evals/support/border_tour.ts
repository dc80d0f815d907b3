import { until } from "../../tests/support/world.ts";
import { AGENTS, PATIENCE_MS } from "./stage.ts";

const DIALOG = /Do you want to proceed|Yes, proceed|Allow once/;

/**
 * Takes an agent through every change of a turn as a person would, running no agentgrid command after the launch.
 * Returns how long the border took to follow each one.
 */
export async function followBorder(stage, agent) {
  const { asking = agent, dialog = DIALOG, approve = "Enter", refuse = "Escape", afterRefusal = "idle", interrupt } =
    AGENTS[agent];
  const { panes: [{ pane }] } = await stage.json(["1x1", asking]);
  const changes = [];
  const press = (key) => stage.tmux("send-keys", "-t", pane, key);
  async function change(name, status, cause) {
    await cause?.();
    const startedAt = performance.now();
    await stage.untilBorder(pane, status);
    changes.push({ name, ms: performance.now() - startedAt });
  }
  // Each turn starts with no process of ours running, so the agent's own signal has to wake one.
  async function begin(text) {
    await stage.untilNoWatcher();
    await stage.submit(pane, text);
  }
  const showsDialog = async () => dialog.test(await stage.tmux("capture-pane", "-p", "-t", pane));
  const untilDialog = () => until("a dialog shows", showsDialog);
  // A dialog that has only just opened ignores keys.
  async function answer(key) {
    await untilDialog();
    let pressedAt = 0;
    await until("the dialog closes", async () => {
      if (!await showsDialog()) return true;
      if (Date.now() - pressedAt < 3000) return false;
      pressedAt = Date.now();
      await press(key);
    });
  }

  await stage.untilBorder(pane, "idle", PATIENCE_MS);
  await change("turn", "running", () => begin("one [hold]"));
  await change("done", "done", async () => {
    stage.model.release();
    await until(
      "the reply shows",
      async () => (await stage.screen(pane)).includes("ECHO: one"),
    );
  });

  Deno.writeTextFileSync(
    `${stage.project}/pause.sh`,
    "until [ -e go ]; do sleep 0.1; done",
  );
  await begin("[ask touch approved.txt && sh pause.sh]");
  await change("dialog", "needs-input", untilDialog);
  await change("approve", "running", () => answer(approve));
  Deno.writeTextFileSync(`${stage.project}/go`, "");
  await stage.untilBorder(pane, "done");

  await begin("[ask touch denied.txt]");
  await stage.untilBorder(pane, "needs-input");
  await change("deny", afterRefusal, () => answer(refuse));

  await begin("two [hold]");
  await stage.untilBorder(pane, "running");
  await stage.untilScreen(pane, /two \[hold\].*word4/s);
  await change("Esc", "idle", async () => {
    await press("Escape");
    if (!interrupt) return;
    await stage.untilScreen(pane, interrupt);
    await press("Escape");
  });

  if (AGENTS[agent].putsPromptBack) {
    await stage.untilScreen(pane, /^> two \[hold\]/m);
    await press("C-u");
  }

  await change("API error", "failed", () => begin("[fail 400]"));
  await stage.untilNoWatcher();
  await change(
    "kill -9",
    "killed",
    async () => Deno.kill(await stage.pidOf(pane), "SIGKILL"),
  );
  return { pane, changes };
}
