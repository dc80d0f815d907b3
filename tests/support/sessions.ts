// Driving sessions from a test. Run as a program, this prompts a session and waits, so that a test can kill the owner.
import { DECLARED } from "../../cli/agents/declared.ts";
import { createContext } from "../../cli/platform/context.ts";
import { attachSession } from "../../cli/sessions/attach.ts";
import { startPaneSession } from "../../cli/sessions/start.ts";
import { resolveProgram, withAllowance } from "../../cli/terminal/windows/program.ts";
import { isolate } from "../../cli/worktrees/isolate.ts";
import { BIN, REPOSITORY, until } from "./world.ts";

// The watcher has to be started as agentgrid, and not as the file that is running.
globalThis.STAMPED_INSTALLATION = { method: "binary", path: BIN };

export function contextIn({ env, project }, signal = new AbortController().signal) {
  return createContext({ env, cwd: project, signal, isInteractive: false, progress() {} });
}

export function startPane(context, agent, firstPrompt = {}) {
  const program = resolveProgram(context, { agent, declarations: DECLARED });
  return startPaneSession(context, { program, label: "subject", project: context.cwd, ...firstPrompt });
}

/** Starts an agent in a new worktree. `worktree` is its path. */
export async function startAllowed(context, agent, allow, firstPrompt = {}) {
  const plain = resolveProgram(context, { agent, declarations: DECLARED });
  await using isolated = await isolate(context, [withAllowance(plain, allow)], {});
  isolated.keep();
  const [program] = isolated.programs;
  const session = await startPaneSession(context, { program, label: "subject", project: context.cwd, ...firstPrompt });
  return { session, worktree: program.record.cwd };
}

/** Prompts a session from another process. `finished` gives the outcome as JSON. */
export function promptElsewhere(world, session, text, requestId) {
  const run = ["run", "-A", `--config=${REPOSITORY}/deno.json`, import.meta.filename];
  return world.spawn(Deno.execPath(), [...run, session.id, text, requestId]);
}

/** Gathers a session's events until it is disposed of. */
export function collectEvents(session, limitMs) {
  const [all, stopping] = [[], new AbortController()];
  let failure;
  const reading = (async () => {
    for await (const event of session.events(stopping.signal)) all.push(event);
  })().catch((error) => failure = error);
  return {
    all,
    until: (type, fits = () => true) =>
      until(`a fitting ${type} event comes`, () => {
        if (failure) throw failure;
        return all.find((event) => event.type === type && fits(event));
      }, limitMs),
    async [Symbol.asyncDispose]() {
      stopping.abort();
      await reading;
    },
  };
}

if (import.meta.main) {
  const [id, text, requestId] = Deno.args;
  const session = await attachSession(contextIn({ env: Deno.env.toObject(), project: Deno.cwd() }), id);
  const turn = await session.prompt(text, requestId);
  await Deno.stdout.write(new TextEncoder().encode(JSON.stringify(await turn.outcome())));
  Deno.exit();
}
