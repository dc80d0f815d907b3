import * as z from "zod/mini";
import { acpNameOf } from "../../agents/acp/shipped.ts";
import { requireConsent } from "../../platform/ask.ts";
import { type Context, derive, forCleanUp } from "../../platform/context.ts";
import { AgentgridError, EXIT, messageOf } from "../../platform/errors.ts";
import { commandLineOnly, count, defineOperation, described, optionalText, toggle } from "../../platform/operation.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import { abortable } from "../../platform/time.ts";
import type { Tone } from "../../platform/view.ts";
import { paneSession } from "../../sessions/pane_session.ts";
import { startPaneSession } from "../../sessions/start.ts";
import { shownLines } from "../../terminal/status/readings.ts";
import { programFor } from "../../terminal/windows/inputs.ts";
import { isNewer, versionsOf } from "../agent_versions.ts";
import { type KnownAgent, knownAgents } from "../known_agents.ts";
import { type Case, CASES, TURNS, type Verdict } from "./cases.ts";
import { openScratch, projectFolderFor } from "./scratch.ts";
import { type Memory, Subject } from "./subject.ts";

const CLEAN_UP_MS = 15_000;
const TONES: Readonly<Record<Verdict["status"], Tone>> = {
  ok: "good",
  failed: "bad",
  not_offered: "quiet",
  skipped: "attention",
};

interface CaseResult extends Verdict {
  name: string;
  duration_ms: number;
}

interface Checked {
  agent: string;
  version: string | null;
  tested_version: string | null;
  /** No case failed. */
  ok: boolean;
  cases: CaseResult[];
  /** Its pane at the first failure. */
  screen: string | null;
  /** The folder that it was told to trust, which it may have noted in its own settings. */
  trusted_folder: string | null;
}

interface Checking {
  id: string;
  known: KnownAgent;
  memory: Memory;
  seconds: number;
}

async function tryCase(context: Context, { late, run }: Case, checking: Checking): Promise<Verdict> {
  const limit = AbortSignal.timeout(checking.seconds * 1000);
  const signal = AbortSignal.any([context.signal, limit]);
  try {
    return await abortable(run(new Subject(derive(context, { signal }), checking)), signal);
  } catch (error) {
    context.signal.throwIfAborted();
    const detail = limit.aborted ? `${late} within ${checking.seconds} s` : messageOf(error);
    return { status: "failed", detail: withoutSecrets(detail) };
  }
}

async function runCases(context: Context, checking: Checking): Promise<Pick<Checked, "cases" | "screen">> {
  const cases: CaseResult[] = [];
  let screen: string | null = null;
  let missing: string | undefined;
  for (const [at, one] of CASES.entries()) {
    context.progress(`Checking ${checking.known.name}: ${one.name} (${at + 1} of ${CASES.length})`);
    const startedAt = Date.now();
    const verdict: Verdict = missing
      ? { status: "skipped", detail: `"${missing}" failed` }
      : await tryCase(context, one, checking);
    cases.push({ name: one.name, ...verdict, duration_ms: Date.now() - startedAt });
    if (missing || verdict.status === "ok" || verdict.status === "not_offered") continue;
    const session = paneSession(context, checking.id);
    const pane = verdict.status === "failed" && (await session.agent()).observation?.pane;
    if (pane) screen ??= withoutSecrets((await shownLines(context, pane)).join("\n").replace(/\n{3,}/g, "\n\n"));
    if (one.isNeeded) missing = one.name;
    // The next case needs it at rest.
    else await session.cancel();
  }
  return { cases, screen };
}

async function agentNamed(context: Context, name: string): Promise<KnownAgent> {
  const all = await knownAgents(context);
  const wanted = name.trim().toLowerCase();
  // `status` shows an agent over ACP by its adapter's name.
  const named = all.filter(({ name, acp }) => name === wanted || (acp && acpNameOf(name) === wanted));
  const known = named.find(({ installed }) => installed) ?? named[0];
  if (known?.installed) return known;
  if (known) {
    throw new AgentgridError("not_installed", `${known.title} is not installed, or is not on PATH`, {
      hint: known.install ? `Install it with: ${known.install}` : "Install it, or mend its command in config.json.",
    });
  }
  const installed = all.filter(({ installed }) => installed).map(({ name }) => name).join(", ");
  throw new AgentgridError("unknown_agent", `No agent "${name}" is known`, {
    hint: `${installed && `Installed: ${installed}. `}Declare your own under "agents" in config.json.`,
  });
}

export default defineOperation({
  effect: "write",
  details:
    `It starts the agent in a scratch folder, on a tmux server of its own, and spends up to ${TURNS} short turns ` +
    "of your login. It asks first; with no terminal and no --yes it exits 3. It exits 1 if a case fails.",
  input: z.object({
    agent: described(z.string(), "A name that `agents` lists"),
    model: optionalText("The model to spend the turns on"),
    case_limit: count(90, "The seconds that each case may take"),
    yes: commandLineOnly(toggle("Do not ask first")),
  }),
  commandLine: {
    arguments: ["agent"],
    shortFlags: { y: "yes" },
    examples: ["agents check claude --model haiku", "agents check goose-acp --yes --json"],
  },
  needsCleanUp: true,

  async run(user, { agent, model, case_limit: seconds, yes }): Promise<Checked> {
    const known = await agentNamed(user, agent);
    const { name, title, tested_version } = known;
    const lines = [
      `This starts ${title} with your own login, and spends up to ${TURNS} short turns.`,
      `It works in ${projectFolderFor(user, name)}, which is then deleted.`,
      "If it asks whether to trust that folder, the answer is yes. It may keep that, and the conversation, in its own files.",
    ];
    await requireConsent(user, { lines, yes });
    const [version = null] = await versionsOf(user, [known]);

    await using scratch = await openScratch(user, name);
    const { context, context: { cwd } } = scratch;
    const program = await programFor(context, { agent: name, model });
    const { id } = await startPaneSession(context, { program, label: name, project: cwd });
    const memory = { sum: 4301 + Math.floor(Math.random() * 600), hasTrusted: false };
    try {
      const { cases, screen } = await runCases(context, { id, known, memory, seconds });
      const ok = cases.every(({ status }) => status !== "failed");
      return {
        agent: name,
        version,
        tested_version,
        ok,
        cases,
        screen,
        trusted_folder: memory.hasTrusted ? cwd : null,
      };
    } finally {
      // This lets it tidy its own files. Whatever is left of it goes with the server.
      await paneSession(forCleanUp(context, CLEAN_UP_MS), id).close().catch(() => {});
    }
  },

  present: ({ agent, version, tested_version, ok, cases, screen, trusted_folder }) => [
    [agent, version, isNewer(version, tested_version) && `(newer than ${tested_version}, which was tested)`]
      .filter(Boolean).join(" "),
    {
      columns: ["Case", "Result", "Detail"],
      rows: cases.map((
        { name, status, detail },
      ) => [name, { text: status.replace("_", " "), tone: TONES[status] }, detail]),
    },
    ...screen ? ["", "Its screen at the first failure:", ...screen.split("\n").map((line) => `  │ ${line}`)] : [],
    "",
    ok ? { text: "No case failed.", tone: "good" } : { text: `${agent} does not work as it should.`, tone: "bad" },
    ...trusted_folder ? [`It was told to trust ${trusted_folder}, and may have noted that in its settings.`] : [],
  ],
  exitCode: ({ ok }) => ok ? EXIT.ok : EXIT.failed,
});
