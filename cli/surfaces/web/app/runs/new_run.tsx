import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Preview } from "../../../../dispatch/preview.ts";
import { addressOf, go } from "../address.ts";
import { appState } from "../connection.ts";
import { IconLink, Presented } from "../parts.tsx";
import { announce, type Answer, request } from "../requests.ts";
import { PreviewPanel } from "./preview.tsx";

const SOURCES = { goal: "A goal", plan: "A plan", board: "The board" };
const GRANTS = { edits: "Edit their worktrees", all: "Do anything, in the sandbox" };
const ALLOWANCES = { ...GRANTS, "": "What their own settings allow" };
const ENDINGS = { merge: "Merge it", review: "Leave it for my review", pr: "Open a pull request" };

const BLANK = {
  source: "goal",
  goal: "",
  plan: "",
  host: "",
  folder: "",
  agents: "",
  parallel: "",
  on: "",
  check: "",
  check_on: "",
  allow: "edits",
  ending: "merge",
  reviewer: "",
  max_cost: "",
  allow_protected: "",
  headless: "",
};

type Form = typeof BLANK;

/** A goal with no agents named gets the default agent, which is allowed to edit and has no pane where it can do without. */
function usesDefaults({ source, agents }: Form): boolean {
  return source === "goal" && agents.trim() === "";
}

function inputOf({ source, ending, agents, ...form }: Form): object {
  const given = {
    goal: source === "goal" && form.goal,
    plan: source === "plan" && form.plan.trim(),
    agents: agents.trim() && [agents],
    parallel: Number(form.parallel),
    on: form.on.trim() && [form.on],
    check: form.check.trim(),
    check_on: form.check_on.trim(),
    allow: form.allow,
    merge: ending === "merge",
    pr: ending === "pr",
    reviewer: form.reviewer.trim(),
    max_cost: Number(form.max_cost),
    allow_protected: Boolean(form.allow_protected),
    headless: Boolean(form.headless),
  };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value));
}

/** Start is offered only beside a preview of exactly what the form holds. */
export function NewRun({ isFromBoard }: { isFromBoard: boolean }): VNode {
  const [form, setForm] = useState<Form>(() => ({
    ...BLANK,
    ...JSON.parse(localStorage.getItem("new run") ?? "{}"),
    ...isFromBoard && { source: "board", host: "", folder: "" },
  }));
  const [tried, setTried] = useState<{ form: Form; more: object; answer: Answer<Preview> }>();
  const [running, setRunning] = useState<AbortController>();
  const outcome = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => outcome.current?.scrollIntoView({ block: "nearest" }), [tried]);
  const place = { host: form.host, folder: form.folder.trim() };
  const shown = tried?.form === form ? tried : undefined;
  const preview = shown?.answer.result ?? shown?.answer.failure;

  function keep(next: Form): void {
    localStorage.setItem("new run", JSON.stringify(next));
    setForm(next);
  }
  const field = (name: keyof Form) => ({
    value: form[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      keep({ ...form, [name]: currentTarget.value }),
  });
  const text = (name: keyof Form, label: string, more: object = {}): VNode => (
    <label>
      {label}
      <input autocapitalize="off" {...field(name)} {...more} />
    </label>
  );
  const choice = (name: keyof Form, label: string, options: Record<string, string>, value = form[name]): VNode => (
    <label>
      {label}
      <select {...field(name)} value={value}>
        {Object.entries(options).map(([value, words]) => <option key={value} value={value}>{words}</option>)}
      </select>
    </label>
  );
  const tick = (name: keyof Form, label: string): VNode => (
    <label class="tick">
      <input
        type="checkbox"
        checked={Boolean(form[name])}
        onChange={() => keep({ ...form, [name]: form[name] ? "" : "on" })}
      />
      {label}
    </label>
  );

  async function call<Result>(more: object): Promise<Answer<Result>> {
    const stop = new AbortController();
    setRunning(stop);
    const input = { ...inputOf(form), ...more };
    return await request<Result>("_start_run", input, { place, stop: stop.signal }).finally(() =>
      setRunning(undefined)
    );
  }
  async function look(more: object = {}): Promise<void> {
    if (!running) setTried({ form, more, answer: await call<Preview>({ ...more, dry_run: true }) });
  }
  async function start(): Promise<void> {
    const more = shown?.more ?? {};
    const seen_plan = form.source === "board" ? undefined : JSON.stringify(preview?.plan ?? preview?.order);
    const { result, view, remedies } = await call<{ dispatch: { id: string }; warning?: string }>({
      ...more,
      seen_plan,
    });
    if (!result) return setTried({ form, more, answer: { view, remedies } });
    keep({ ...form, goal: "", plan: "" });
    announce({ result, view: ["The run has started. It goes on if you close this page."], remedies });
    go(addressOf("runs", result.dispatch.id, { host: form.host || undefined }), { replaces: true });
  }

  const hosts = Object.fromEntries([["", "This machine"], ...appState.hosts.map(({ name }) => [name, name])]);
  const folders = appState.agents.flatMap(({ repository, host = "" }) => host === form.host && repository || []);
  return (
    <form class="run new-run" onSubmit={(event) => (event.preventDefault(), look())}>
      <div class="row heading">
        <IconLink icon="back" label="Back to the runs" href={addressOf("runs")} />
        <h1>New run</h1>
      </div>
      <div class="panel fields">
        {choice("source", "Start from", SOURCES)}
        {text("folder", "Project folder", { list: "folders", placeholder: form.host ? "" : appState.setting.checkout })}
        <datalist id="folders">{[...new Set(folders)].map((one) => <option key={one} value={one} />)}</datalist>
        {appState.hosts.length > 0 && choice("host", "Machine", hosts)}
        {form.source === "goal" && (
          <label class="whole">
            Goal<textarea rows={4} required {...field("goal")} />
          </label>
        )}
        {form.source === "plan" && text("plan", "The plan's file or folder", { required: true })}
        {text("agents", "Agents", {
          required: form.source !== "goal",
          placeholder: form.source === "goal" ? "Your default agent" : appState.setting.agents.slice(0, 2).join(", "),
        })}
        {text("parallel", "How many at once", { type: "number", min: 1 })}
        {text("on", "Pools, each with its slots", { placeholder: "local" })}
        {text("check", "Check", { placeholder: "The project's own" })}
        {text("check_on", "Pool for checks", { placeholder: "local" })}
        {usesDefaults(form)
          ? choice("allow", "Agents may", GRANTS, form.allow || "edits")
          : choice("allow", "Agents may", ALLOWANCES)}
        {choice("ending", "When work passes", ENDINGS)}
        {text("reviewer", "Reviewer", { placeholder: "None" })}
        {text("max_cost", "Budget in US dollars", { type: "number", min: 0.01, step: "any", placeholder: "None" })}
        {tick("allow_protected", "Tasks may change existing tests and other protected files")}
        {!usesDefaults(form) && tick("headless", "Run the agents without panes")}
      </div>
      <div ref={outcome} class="run">
        {shown && !shown.answer.result && (
          <div class="panel failure" role="alert">
            <Presented view={shown.answer.view} />
            {shown.answer.remedies.map(({ label, input }) => (
              <button
                type="button"
                key={label}
                onClick={() => look({ ...shown.more, ...input })}
              >
                {label}
              </button>
            ))}
          </div>
        )}
        {preview?.order && <PreviewPanel preview={preview} isChecked={!("no_preflight" in (shown?.more ?? {}))} />}
        <div class="row controls">
          <button type="submit" class={shown?.answer.result ? "" : "primary"} aria-disabled={Boolean(running)}>
            {running ? "Working…" : form.source === "goal" ? "Plan and preview" : "Preview"}
          </button>
          {running && <button type="button" onClick={() => running.abort()}>Stop</button>}
          {shown?.answer.result && !running && (
            <button type="button" class="primary" onClick={start}>Start the run</button>
          )}
        </div>
      </div>
    </form>
  );
}
