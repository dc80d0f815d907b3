// `demo`: the real dispatcher, on a scratch repository, with a script in place of the agents.
import * as z from "zod/mini";
import { boardOf } from "../../board/items.ts";
import { resumeOperation, stopOperation } from "../../dispatch/control_operation.ts";
import answerOperation from "../../dispatch/answer_operation.ts";
import dispatchOperation from "../../dispatch/dispatch_operation.ts";
import type { Report } from "../../dispatch/report/report.ts";
import { reportOperation } from "../../dispatch/report_operation.ts";
import { latestRun } from "../../dispatch/runs.ts";
import { type Context, createContext, forCleanUp } from "../../platform/context.ts";
import { boardLocks } from "../../platform/dispatch_records.ts";
import { isElected } from "../../platform/election.ts";
import { EXIT } from "../../platform/errors.ts";
import { makeFolder, replaceFile } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { defineOperation } from "../../platform/operation.ts";
import { makeScratchFolder } from "../../platform/scratch_folder.ts";
import { delay, pause } from "../../platform/time.ts";
import type { View } from "../../platform/view.ts";
import { ANSWER, PLAN, PROJECT, WORKER } from "./shop.ts";

const READING_MS = 5000;
const THINKING_SECONDS = 3;
const POLL_MS = 50;
const CHECK = "sh test.sh";

interface Demo {
  /** No agent and no model took part. */
  scripted: true;
  report: Report;
  /** The subjects of the commits that were merged, oldest first. */
  commits: string[];
}

/** It has none of the user's settings, keys or tmux panes, and only their PATH. */
async function openShop(user: Context, home: string): Promise<Context & Disposable> {
  const { signal, show, isInteractive } = user;
  const cwd = `${home}/shop`;
  for (const [name, text] of Object.entries({ ...PROJECT, "../plan.md": PLAN })) replaceFile(`${cwd}/${name}`, text);
  replaceFile(`${home}/bin/script`, WORKER, 0o700);
  replaceFile(`${home}/.gitconfig`, "[user]\nname = Demo\nemail = demo@example.invalid\n");
  const env = {
    PATH: `${home}/bin:${user.env.PATH}`,
    HOME: home,
    TMUX: `${home}/tmux,0,0`,
    GIT_CONFIG_NOSYSTEM: "1",
    DEMO_SECONDS: `${isInteractive ? THINKING_SECONDS : 0}`,
  };
  const context = createContext({ env, cwd, signal, show, progress() {}, isInteractive: false });
  replaceFile(context.state.config, JSON.stringify({ sounds: { muted: true }, desktop_notifications: false }));
  const git = new Git(context, cwd);
  for (const args of [["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "Add up a cart"]]) {
    await git.run(args);
  }
  return context;
}

/** The run goes on in the background once the question is answered, and must not outlast its folder. */
async function endRun(context: Context): Promise<void> {
  const board = boardOf(context);
  if (latestRun(board)) await stopOperation.run(context, {});
  while (isElected(boardLocks(context, board.project))) await delay(POLL_MS);
}

export default defineOperation({
  effect: "write",
  details: "In a scratch repository, scripted workers take a small plan through a failing check, a conflict and a " +
    "question, to merged code and a report. It needs no key and no agent, takes about a minute, and leaves nothing behind.",
  input: z.object({}),
  needsCleanUp: true,

  async run(user): Promise<Demo> {
    async function say(view: View, command?: string): Promise<void> {
      await user.show?.([...view, ...command ? ["", { text: `$ ${command}`, tone: "busy" as const }] : []]);
      if (user.isInteractive) await pause(READING_MS, user.signal);
      user.signal.throwIfAborted();
    }
    await user.tmux.requireVersion();
    await using scratch = await makeScratchFolder(user);
    const home = `${scratch.path}/home`;
    makeFolder(home);
    using context = await openShop(user, home);
    await using stack = new AsyncDisposableStack();
    stack.defer(() => endRun(forCleanUp(context)));

    await say([
      "This is an overnight run, in a minute. The workers are a script, with no model behind them.",
      "The worktrees, checks, merges and report are real, in a scratch repository that is deleted afterwards.",
      "",
      "In the evening you have a plan:",
      "",
      ...PLAN.trim().split("\n").map((line) => `  ${line}`),
    ], `agentgrid dispatch --plan plan.md --agents script --parallel 4 --check "${CHECK}" --merge --headless`);
    const flags = { plan: "../plan.md", agents: ["script"], parallel: 4, check: CHECK, merge: true, headless: true };
    await dispatchOperation.run(context, dispatchOperation.input.parse(flags));
    await say(
      ["", "A failed check and a conflict went back to their workers. In the morning:"],
      "agentgrid dispatch report",
    );
    await say(reportOperation.present(await reportOperation.run(context, {})));

    await say(
      ["", "One worker had a question, so its task and the one after it have waited."],
      `agentgrid task answer T4 "${ANSWER}"`,
    );
    await answerOperation.run(context, { id: "T4", text: ANSWER });
    await resumeOperation.run(context, {});
    user.signal.throwIfAborted();
    const log = ["log", "--first-parent", "--reverse", "--format=%s", "main"];
    const [, ...commits] = await new Git(context, context.cwd).lines(log);
    return { scripted: true, report: await reportOperation.run(context, {}), commits };
  },
  present: ({ commits }) => [
    "",
    "These are on main, and main passed the check each time that it moved:",
    "",
    ...commits.map((subject) => ({ text: `  ${subject}`, tone: "good" as const })),
    "",
    "That was all in a scratch folder, which is gone. To try it on your own project, with real agents:",
    "",
    "  agentgrid init --project    # proposes how to set up and test your project",
    "  agentgrid trust             # allows those commands, if init has not asked you already",
    '  agentgrid dispatch --goal "WHAT YOU WANT" --merge',
  ],
  exitCode: ({ report }) => report.tasks.every(({ state }) => state === "done") ? EXIT.ok : EXIT.failed,
});
