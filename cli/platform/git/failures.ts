// Git's last line is often only the effect of a failure. The cause is what a filter or a hook printed before it.
import { AgentgridError, classifyFileError } from "../errors.ts";

const LINES_SHOWN = 8;
const FILTER_FAILED =
  /(external|smudge|clean) filter .*failed|filter-process|initialization for subprocess|the remote end hung up/;
const SIGNING_FAILED = /failed to sign|unable to sign|user\.signingkey|couldn't load public key|ssh-keygen/i;

/** Turns git's error output into an error for the user. `command` is the subcommand, such as `add`. */
export function gitFailure(folder: string, command: string | undefined, stderr: string): AgentgridError {
  const lines = stderr.split("\n").filter((line) => line.trim() && !/^hint:|^warning: .*LF will be/.test(line));
  const summary = [...new Set(lines)].slice(0, LINES_SHOWN).join("\n");
  if (summary.includes("not a git repository (or any")) {
    return new AgentgridError("no_repository", `git failed in ${folder}: ${summary}`, {
      hint: "Run this in a repository.",
    });
  }
  const fileError = classifyFileError(stderr);
  // Only these talk to a remote, which can hang up too.
  const isRemote = command === "fetch" || command === "submodule";
  if (FILTER_FAILED.test(summary) && !isRemote && fileError?.code !== "disk_full") {
    return new AgentgridError("filter_failed", `A git filter of the repository failed in ${folder}: ${summary}`, {
      hint: "Install or unlock it. `git config --get-regexp ^filter` lists the filters and their programs.",
    });
  }
  if (command === "commit-tree" && (SIGNING_FAILED.test(summary) || /\bgpg\b/.test(summary))) {
    return new AgentgridError("signing_failed", `commit.gpgSign is set, and git cannot sign: ${summary}`, {
      hint: "Make your signing key available, and try again. Nothing was changed.",
    });
  }
  // Git gives no cause when it cannot write a ref.
  const hint = /couldn't write|unable to write/i.test(stderr)
    ? "Check that the disk is not full."
    : "See what `git status` says there.";
  return new AgentgridError("git_failed", `git failed in ${folder}: ${summary}`, { hint: fileError?.hint ?? hint });
}

/** Whether git itself failed, as opposed to the call being cancelled or our own code going wrong. */
export function isGitFailure(error: unknown): error is AgentgridError {
  return error instanceof AgentgridError && ["git_failed", "git_too_old", "filter_failed"].includes(error.code);
}
