// The errors for a host that did not answer.
import { AgentgridError, asAgentgridError } from "../platform/errors.ts";
import { SSH_FAILED } from "../platform/ssh.ts";
import { VERSION } from "../platform/version.ts";
import type { Host } from "./hosts.ts";
import { type Failure, type Hello, PROTOCOL } from "./protocol.ts";

const LINES_QUOTED = 2;
const NEEDS_LOGIN = /Permission denied|Host key verification failed|Too many authentication failures/;

const SUGGESTION = /(?<=`|: |, or )agentgrid (?=\w)/g;

/** The codes of a host that gave no answer. */
export const DOWN_CODES = ["host_down", "host_login", "connection_lost"];

export function failureOf(thrown: unknown): Failure {
  const error = asAgentgridError(thrown);
  return { ...error.toJSON(), exit_code: error.exitCode };
}

export function errorOf({ code, message, hint, exit_code: exitCode }: Failure): AgentgridError {
  return new AgentgridError(code, message, { hint, exitCode });
}

/** Adds `--host` to the commands that a host's hint suggests, since they would otherwise act on this machine. */
export function errorFrom({ name }: Host, failure: Failure): AgentgridError {
  return errorOf({ ...failure, hint: failure.hint.replace(SUGGESTION, `$&--host ${name} `) });
}

/** The end of ssh's output, since a banner comes first and the cause last. */
function lastLinesOf(output: string): string {
  return output.split("\n").map((line) => line.trim()).filter(Boolean).slice(-LINES_QUOTED).join(" ").slice(-300);
}

export function missing({ name, program }: Host): AgentgridError {
  return new AgentgridError(
    "host_no_agentgrid",
    `agentgrid is not installed on ${name}${program ? ` at ${program}` : ""}`,
    {
      hint: "Install it there, or say where it is: agentgrid hosts add NAME SSH_TARGET --program PATH",
    },
  );
}

export function mismatched({ name }: Host, { version, protocol }: Hello): AgentgridError {
  return new AgentgridError(
    "host_mismatch",
    `${name} has agentgrid ${version}, which cannot work with this ${VERSION}`,
    {
      hint: `Run \`agentgrid update\` ${protocol > PROTOCOL ? "here" : `on ${name}`}.`,
    },
  );
}

export function silent({ name, connect_timeout: seconds }: Host, { aborted, reason }: AbortSignal): AgentgridError {
  const stopped = aborted ? asAgentgridError(reason) : undefined;
  if (stopped && stopped.code !== "timeout") return stopped;
  const limit = stopped ? "before --timeout ran out" : `within ${seconds} s`;
  return new AgentgridError(stopped?.code ?? "host_down", `${name} did not answer ${limit}`, {
    hint: `Nothing was sent to it.${
      stopped ? "" : " If it is only slow, add it again with a longer --connect-timeout."
    }`,
    ...stopped && { exitCode: stopped.exitCode },
  });
}

/** The error for an ssh that exited before agentgrid on the host sent anything. */
export function neverStarted({ name, target }: Host, code: number, output: string): AgentgridError {
  const cause = lastLinesOf(output) || `exit code ${code}`;
  if (code !== SSH_FAILED) {
    return new AgentgridError("host_mismatch", `The agentgrid on ${name} is too old or does not start: ${cause}`, {
      hint: `This one is ${VERSION}. Install the same on ${name}.`,
    });
  }
  const last = lastLinesOf(output.trim().split("\n").at(-1) ?? "");
  if (/HOST IDENTIFICATION HAS CHANGED/.test(output)) {
    return new AgentgridError("host_down", `The host key of ${name} has changed, so ssh refuses it`, {
      hint: `Nothing was sent to it. \`ssh ${target}\` says more.`,
    });
  }
  return NEEDS_LOGIN.test(output)
    ? new AgentgridError("host_login", `Cannot log in to ${name}: ${last}`, {
      hint: `If ssh has to ask you something, run this in a terminal: agentgrid hosts check ${name}`,
    })
    : new AgentgridError("host_down", `Cannot reach ${name}: ${last || cause}`, {
      hint: `Nothing was sent to it. Try: ssh ${target}`,
    });
}

/** The error for a request that was sent and got no answer. */
export function unanswered(
  { name }: Host,
  { changes, requestId }: { changes: boolean; requestId: unknown },
  { aborted, reason }: AbortSignal,
): AgentgridError {
  const stopped = aborted ? asAgentgridError(reason) : undefined;
  const what = stopped ? `${stopped.message} with no answer from ${name}` : `The connection to ${name} was lost`;
  const [doubt, hint] = requestId !== undefined
    ? [
      ", so the text may or may not have arrived",
      `Repeat it with --request-id ${requestId}, and it arrives only once.`,
    ]
    : changes
    ? [", so the command may or may not have run", `Look before you repeat it: agentgrid runs --host ${name}`]
    : ["", `Nothing was changed. See: agentgrid hosts check ${name}`];
  return new AgentgridError(stopped?.code ?? "connection_lost", what + doubt, {
    hint,
    ...stopped && { exitCode: stopped.exitCode },
  });
}

export function connectionEnded({ name }: Host): AgentgridError {
  return new AgentgridError("connection_lost", `The connection to ${name} was lost`, {
    hint: `Its agents carry on. To go back: agentgrid start --host ${name}`,
  });
}
