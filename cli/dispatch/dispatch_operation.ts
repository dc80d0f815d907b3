import * as z from "zod/mini";
import { boardOf, describeTask, itemsOf, STATES, type Task, type TaskState, TONES } from "../board/items.ts";
import { runOf } from "../board/runs.ts";
import { forCleanUp } from "../platform/context.ts";
import { AgentgridError, asAgentgridError, type ErrorReport, EXIT, usageError } from "../platform/errors.ts";
import { tryLock } from "../platform/locks.ts";
import { defineOperation, described, toggle } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { agentsIn, resolveAgents } from "../terminal/windows/agent_lists.ts";
import { upstreamWarning } from "../worktrees/base_branch.ts";
import { BASE, CHECK, NO_VERIFY, SANDBOX, TRUST } from "../worktrees/inputs.ts";
import { requireBase } from "../worktrees/merge.ts";
import { gitAtHome, originOf } from "../worktrees/origin.ts";
import { requireTrust } from "../worktrees/project.ts";
import { digestOf } from "../platform/digest.ts";
import { checksOf, rulesFor } from "../worktrees/rules.ts";
import { listOf, type Saved } from "../worktrees/unsaved.ts";
import { Dispatcher } from "./dispatcher.ts";

const MAX_PARALLEL = 32;

const INPUT = z.object({
  agents: described(z.array(z.string()), "A comma list of agents or command lines; repeatable"),
  parallel: described(
    z.optional(z.int().check(z.positive(), z.maximum(MAX_PARALLEL))),
    "How many tasks at once (default: one for each agent)",
  ),
  check: CHECK,
  merge: toggle("Merge each task that passes, instead of leaving it in `review`"),
  squash: toggle("With --merge, make one commit of each"),
  retries: described(
    z._default(z.int().check(z.minimum(0)), 2),
    "How often a failure goes back to the agent (default 2)",
  ),
  max_tokens: described(
    z.optional(z.int().check(z.positive())),
    "Start no task once this run's agents have used so many",
  ),
  sandbox: SANDBOX,
  no_verify: NO_VERIFY,
  base: BASE,
  trust: TRUST,
});

interface Summary {
  /** Those that this run worked on. */
  tasks: (Task & { agent_id: string | null; saved: Saved | null })[];
  /** Those that are ready, but assigned to none of the agents. */
  left: Task[];
  /** Of the whole board. */
  counts: Record<TaskState, number>;
  tokens: number;
  stopped: "max_tokens" | null;
  warning?: string;
  error?: ErrorReport;
  exit_code: number;
}

function present({ tasks, left, counts, tokens, stopped, warning }: Summary): View {
  const hints = [
    counts.review > 0 &&
    "Read one with `agentgrid diff TASK`, and take it with `agentgrid merge TASK`.",
    counts.blocked > 0 &&
    "`task show ID` says why one is blocked, and `task update ID --state todo` has it tried afresh.",
    left.length > 0 &&
    `Ready, but assigned to others: ${listOf(left.map(({ id, assignee }) => `${id} (${assignee})`))}. ` +
      '`task update ID --assignee ""` frees one.',
    stopped && "No more was started, since --max-tokens is used up.",
    warning,
  ];
  const board = STATES.filter((state) => counts[state] > 0).map((state) => `${counts[state]} ${state}`).join(", ") ||
    "no tasks";
  const rows = tasks.map((
    { id, state, title, assignee, agent_id, reason },
  ) => [
    id,
    { text: state, tone: TONES[state] },
    title,
    assignee ?? "",
    state === "done" ? "" : agent_id ?? "",
    reason ?? "",
  ]);
  return [
    ...(tasks.length > 0
      ? ["", { columns: ["Id", "State", "Title", "By", "Agent", "Reason"], rows }]
      : [left.length > 0 ? "No task is ready for these agents." : "No task is ready."]),
    `The board has ${board}.${tokens > 0 ? ` This run used ${tokens.toLocaleString("en")} tokens.` : ""}`,
    ...hints.flatMap((text) => text ? [{ text, tone: "attention" as const }] : []),
  ];
}

export default defineOperation({
  effect: "write",
  details:
    "Each ready task gets a fresh worktree and an agent. When its turn ends the check runs, and a failure or a conflict goes " +
    "back to the agent. The exit code is 1 if any task is blocked. If it is stopped, the agents work on, and running it again carries on.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: { examples: ['dispatch --agents claude,codex --check "npm test" --merge'] },
  tool: { omits: ["trust", "no_verify"], blocks: true },

  async run(context, input): Promise<Summary> {
    const origin = await originOf(context, context.cwd, input.base);
    if (input.merge) requireBase(origin, undefined);
    const members = await resolveAgents(context, agentsIn(input.agents), { cwd: origin.root });
    if (members.length === 0) throw usageError("No agent is given", "For example: --agents claude,codex");
    const rules = await rulesFor(context, origin, input);
    const { project } = rules;
    await requireTrust(context, origin, { project, needed: [project.setup], trust: input.trust });
    const board = boardOf(context);
    using alone = tryLock(context.state.lockFile(`dispatch-${digestOf(board.project).slice(0, 16)}`));
    if (!alone) {
      throw new AgentgridError("already_dispatching", "A dispatcher is at work on this board already", {
        hint: "Follow it with `agentgrid board`.",
      });
    }

    const dispatcher = new Dispatcher(context, board, members, {
      rules,
      merges: input.merge ?? false,
      squash: input.squash,
      retries: input.retries,
      parallel: input.parallel ?? members.length,
      maxTokens: input.max_tokens ?? Infinity,
      base: input.base ?? origin.base ?? undefined,
    });
    const warning = [
      checksOf(rules).length === 0 && "No check was given, so every turn that ends well passes.",
      origin.base && await upstreamWarning(gitAtHome(context, origin), origin.base),
    ].filter(Boolean).join(" ");
    await dispatcher.run();
    const failure = context.signal.aborted ? context.signal.reason : dispatcher.failure;
    const error = failure === undefined ? undefined : asAgentgridError(failure);
    const all = itemsOf(board, "task");
    const counts = Object.fromEntries(
      STATES.map((state) => [state, all.filter((item) => item.state === state).length]),
    ) as Summary["counts"];
    return {
      tasks: all.filter(({ id }) => dispatcher.worked.some(({ task }) => task === id)).map((item) => (
        {
          ...describeTask(board, item),
          agent_id: runOf(board, item.id)?.worktree ?? null,
          saved: dispatcher.saved.get(item.id) ?? null,
        }
      )),
      left: all.filter(({ state, waits, assignee }) =>
        state === "todo" && waits === 0 && assignee &&
        !members.some(({ label }) => normalizeName(label) === normalizeName(assignee))
      ).map((item) => describeTask(board, item)),
      counts,
      tokens: await dispatcher.tokens(forCleanUp(context)),
      stopped: dispatcher.stopped,
      ...(warning && { warning }),
      ...(error &&
        {
          error: {
            ...error.toJSON(),
            ...(context.signal.aborted && { hint: "The agents work on. Run it again to carry on." }),
          },
        }),
      exit_code: error?.exitCode ?? (counts.blocked > 0 ? EXIT.failed : EXIT.ok),
    };
  },
  present,
  exitCode: ({ exit_code }) => exit_code,
});
