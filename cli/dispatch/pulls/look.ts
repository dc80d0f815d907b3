// Finds how a pull request stands, and what on it is for an agent.
import { quotedAsData } from "../../board/issue_text.ts";
import type { Ci, Forge, Pull, ReviewComment } from "../../forge/forge.ts";
import type { Remote } from "../../forge/remote.ts";
import { maskCredentials } from "../../platform/credentials.ts";
import { withoutEscapes } from "../../platform/escapes.ts";
import { type TrialMerge, tryMerges } from "../../platform/git/merges.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { changePull, type PullRecord } from "../../platform/pull_records.ts";
import { refreshPull, requireForge } from "../../pull_requests/refresh.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import type { DispatchEvent } from "../events.ts";
import type { Attempt } from "../policy/state.ts";
import type { FullScope } from "../steps/scope.ts";
import { isOutage } from "./access.ts";
import { requireTip } from "./stack.ts";
import type { Feedback, Following, Seen } from "./state.ts";

const LOG_LENGTH = 6000;
const COMMENT_LENGTH = 6000;
const LOGS_AT_ONCE = 3;
/** Together with the logs, it fits in a task's description and in a plain command's environment. */
const COMMENTS_LENGTH = 30_000;

type Sight = Omit<Seen, "since">;

/** For a name that others have chosen, which stands outside a quotation. */
function nameIn(text: string): string {
  return text.replace(/[^\p{L}\p{N} _.,:/()@+=-]+/gu, " ").trim().slice(0, 100).toWellFormed();
}

async function failuresIn(forge: Forge, { head }: Pull, { checks }: Ci, following: Following): Promise<Feedback[]> {
  const failed = checks.filter(({ state }) => state === "failed").map((check) => ({
    check,
    key: `ci ${head} ${check.id}`,
  }))
    .filter(({ key }) => !following.handled?.includes(key));
  const found: Feedback[] = [];
  for (const [at, { check, key }] of failed.entries()) {
    const source = nameIn(check.name);
    const known = following.seen?.feedback.find((one) => one.key === key);
    const log = known || at >= LOGS_AT_ONCE
      ? ""
      : await forge.logOf(check).catch((error) => isOutage(error) ? Promise.reject(error) : check.summary);
    const end = (await maskCredentials(withoutEscapes(log))).trim().slice(-LOG_LENGTH).toWellFormed();
    const page = /^https?:\/\/[\w./:%?=&#~+-]{1,300}$/.test(check.url ?? "") ? ` (${check.url})` : "";
    const text = `The CI check "${source}"${page} has failed.${end && ` Its log ends:\n\n${quotedAsData(end)}`}`;
    found.push(known ?? { key, kind: "ci", source, text });
  }
  return found;
}

function feedbackIn({ id, author, body, verdict, path, line }: ReviewComment): Feedback {
  const source = nameIn(author);
  const where = path ? ` on ${nameIn(path)}${line ? `, line ${line}` : ""}` : "";
  const said = body.length > COMMENT_LENGTH ? `${body.slice(0, COMMENT_LENGTH).toWellFormed()}…` : body;
  const what = verdict === "changes_requested" ? "asks for changes" : "comments";
  const text = `${source}, who can push to the repository, ${what}${where}${
    said.trim() ? `:\n\n${quotedAsData(said)}` : "."
  }`;
  return { key: `comment ${id}`, kind: "comment", source, text };
}

/** What does not fit goes back in the next round. */
async function commentsOn(forge: Forge, { number }: Pull, { handled = [] }: Following): Promise<Feedback[]> {
  let length = 0;
  return (await forge.comments(number))
    .filter(({ canPush, isBot, verdict }) => canPush && !isBot && verdict !== "approved").map(feedbackIn)
    .filter(({ key }) => !handled.includes(key)).filter(({ text }) => (length += text.length) <= COMMENTS_LENGTH);
}

async function askForge(
  scope: FullScope,
  remote: Remote,
  record: PullRecord,
  following: Following | undefined,
): Promise<Sight> {
  const { pull, ci } = await refreshPull(scope.context, record, remote);
  const { number, state, mergedAs } = pull;
  const forge = requireForge(remote);
  return {
    number,
    state,
    mergedAs,
    head: record.head ?? pull.head,
    ci: ci.state,
    conflictsWith: (pull.hasConflicts && await remote.fetch(pull.base)) || null,
    feedback: following && state === "open"
      ? [...await failuresIn(forge, pull, ci, following), ...await commentsOn(forge, pull, following)]
      : [],
  };
}

/** With no forge, a branch is merged once the base has all that it changes, and closed if it is deleted before that. */
async function askGit({ context, means, run }: FullScope, remote: Remote, record: PullRecord): Promise<Sight> {
  const git = gitAtHome(context, means.origin);
  const base = run.settings.remote?.base ?? record.base;
  const [baseTip, tip] = [
    await requireTip({ base, tipOf: (name) => remote.fetch(name) }),
    await remote.fetch(record.branch),
  ];
  const head = tip ?? record.pushed ?? baseTip;
  const [{ tree, isClean }] = await tryMerges(git, [[baseTip, head]]) as [TrialMerge];
  const isMerged = isClean && (await changesBetween(git, baseTip, tree)).length === 0;
  changePull(context.store, record, { state: isMerged ? "merged" : "pushed", head });
  return {
    number: null,
    state: isMerged ? "merged" : tip ? "open" : "closed",
    mergedAs: isMerged && await git.isAncestor(head, baseTip) ? head : null,
    head,
    ci: "none",
    conflictsWith: isClean || record.base !== base ? null : baseTip,
    feedback: [],
  };
}

export async function lookAt(
  scope: FullScope,
  remote: Remote,
  record: PullRecord,
  following: Following & Pick<Attempt, "isBlocked" | "blockedFor">,
): Promise<Seen> {
  const { seen: before, isBlocked, blockedFor } = following;
  const sight = record.number
    ? await askForge(scope, remote, record, isBlocked && blockedFor !== "ci" ? undefined : following)
    : await askGit(scope, remote, record);
  const isSame = before?.head === sight.head && before.ci === sight.ci && before.state === sight.state;
  return { ...sight, since: isSame ? before.since : scope.clock.now().awake };
}

/** What is worth a line in the log. */
export function newsIn(before: Seen | undefined, { number, state, head, ci }: Seen, task?: string): DispatchEvent[] {
  const about = { ...(task && { task }), number };
  // With no forge there is no number to tell a branch's next request from the one that has merged.
  const isNext = before?.number !== number || (before.state === "merged" && state === "open");
  const was = isNext ? "open" : before.state;
  if (state !== was) return [{ kind: "pull", ...about, state: state === "open" ? "reopened" : state }];
  const isNew = state === "open" && (ci === "passed" || ci === "failed") && (before?.head !== head || before.ci !== ci);
  return isNew ? [{ kind: "ci", ...about, state: ci }] : [];
}
