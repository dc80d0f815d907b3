// What there is to say of an agent's work, where no task says it.
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { lastReply } from "../terminal/status/readings.ts";
import { subjectOf } from "../worktrees/commits.ts";
import { joinParagraphs, messageFor } from "../worktrees/messages.ts";
import type { Snapshot } from "../worktrees/snapshot.ts";
import type { Part } from "./description.ts";

/** `range` is the commits that its pull request has. */
export async function partOfAgent({ git, worktree }: Snapshot, agent: AgentInfo, range: string): Promise<Part> {
  const flags = ["-z", "--reverse", "--no-merges", "--no-show-signature", "--no-notes", "--format=%B"];
  const messages = await git.fields(["log", ...flags, range, "--"]);
  const [first = agent.label] = messages;
  const { purpose } = worktree;
  const title = subjectOf(purpose && messages.length !== 1 ? messageFor(purpose, []) : first);
  const commits = messages.length > 1
    ? messages.map((message) => `- ${subjectOf(message)}`).join("\n")
    : first.slice(subjectOf(first).length);
  const what = joinParagraphs(lastReply(agent), purpose?.includes(commits.trim()) ? null : commits);
  return { title, why: purpose, what: what || null, issue: null };
}
