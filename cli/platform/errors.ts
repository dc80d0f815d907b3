export const EXIT = { ok: 0, failed: 1, usage: 2, needsPerson: 3, timedOut: 124, killed: 130 } as const;

export interface ErrorReport {
  code: string;
  message: string;
  hint: string;
}

/** An expected failure. `code` is stable for programs; `hint` says what to do next. */
export class AgentgridError extends Error {
  readonly code: string;
  readonly hint: string;
  readonly exitCode: number;

  constructor(code: string, message: string, options: { hint: string; exitCode?: number }) {
    super(message);
    this.code = code;
    this.hint = options.hint;
    this.exitCode = options.exitCode ?? EXIT.failed;
  }

  toJSON(): ErrorReport {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

export function refusal(code: string, message: string, hint: string): AgentgridError {
  return new AgentgridError(code, message, { hint });
}

export function usageError(message: string, hint: string): AgentgridError {
  return new AgentgridError("usage", message, { hint, exitCode: EXIT.usage });
}

export function timeoutError(): AgentgridError {
  return new AgentgridError("timeout", "Timed out", {
    hint: "The agents carry on. Use `agentgrid wait` to go on waiting, or give a longer --timeout.",
    exitCode: EXIT.timedOut,
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system error's message, without its number and the call that failed. */
export function causeOf(error: unknown): string {
  return messageOf(error).replace(/ \(os error.*/s, "");
}

export const MAKE_ROOM = "The disk is full. Make room on it, and try again.";

/** File error messages from the system, git and SQLite, with the code and hint for each. */
const FILE_ERRORS = [
  [/no space left|disk is full|quota exceeded/i, "disk_full", MAKE_ROOM],
  [/read-?only (file system|database)/i, "not_writable", "It is read-only. Make it writable, and try again."],
  [/permission denied/i, "no_permission", "Check who owns it, and its mode."],
  [/(is|not) a directory|file exists/i, "path_in_the_way", "Something else is in that place. Move it aside."],
] as const;

export function classifyFileError(message: string): { code: string; hint: string } | undefined {
  const [, code, hint] = FILE_ERRORS.find(([words]) => words.test(message)) ?? [];
  return code && hint && { code, hint };
}

export function asAgentgridError(error: unknown): AgentgridError {
  if (error instanceof AgentgridError) return error;
  // Cleaning up after a failure has failed too, most likely for the same cause.
  if (error instanceof SuppressedError) return asAgentgridError(error.suppressed);
  if (error instanceof DOMException && error.name === "TimeoutError") return timeoutError();
  const fileError = classifyFileError(messageOf(error));
  if (fileError) {
    const message = messageOf(error).replace(/ \(os error \d+\): \w+ /, ": ").replace(/\.\d+\.tmp'$/, "'");
    return new AgentgridError(fileError.code, message, fileError);
  }
  return new AgentgridError("unexpected", messageOf(error), { hint: "Run `agentgrid doctor` to check the set-up." });
}
