// Hands a worktree's work, with a prompt, to an agent on a pool.
import type { Context } from "../platform/context.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import type { TurnRequest } from "../pools/protocol.ts";
import {
  type RemoteListener,
  type RemoteSession,
  type RemoteStart,
  startRemoteSession,
} from "../sessions/remote_session.ts";
import type { Project } from "./project.ts";
import { takeSnapshot } from "./snapshot.ts";

export interface RemoteTurn
  extends Omit<RemoteStart, "work" | "turn">, Pick<TurnRequest, "agent" | "prompt" | "turnLimitMs" | "stallLimitMs"> {
  worktree: Worktree;
  project: Project;
}

export async function startRemoteTurn(
  context: Context,
  { agent, prompt, turnLimitMs, stallLimitMs, project: { setup, checkLimitMs }, ...start }: RemoteTurn,
  listener?: RemoteListener,
): Promise<RemoteSession> {
  const { git, tree, parents, commit } = await takeSnapshot(context, start.worktree);
  const [, name, email = ""] = /^(.+) <(.*)>/.exec((await git.attempt(["var", "GIT_AUTHOR_IDENT"])).stdout) ?? [];
  const turn: TurnRequest = {
    kind: "turn",
    agent,
    prompt,
    subfolder: start.program.record.cwd.slice(start.worktree.path.length),
    setup,
    checkLimitMs,
    turnLimitMs,
    stallLimitMs,
    isUnchanged: commit === start.worktree.base_commit,
    author: name ? { name, email } : undefined,
  };
  return await startRemoteSession(context, { ...start, work: { tree, parents }, turn }, listener);
}
