// Gitea, and Forgejo, which has the same API.
import { encodePath } from "./address.ts";
import { Api, type Transport, unlessHidden, unlessNotFound, withQuery } from "./api.ts";
import type { Ci, CiCheck, Forge, Issue, IssueHistory, NewPull, Pull, PullChange, ReviewComment } from "./forge.ts";
import { canPushTo } from "./gitea_access.ts";
import { ciOf, endOfLog, judgeComments, markedAsOwn } from "./results.ts";

/** The id is below zero for a deleted account, and for Actions. */
type User = { id: number; login: string } | null;

interface RawIssue {
  id: number;
  number: number;
  html_url: string;
  state: string;
  title: string;
  body: string;
  user: User;
  labels: { name: string }[] | null;
  updated_at: string;
  repository: { id: number };
}

interface RawPull {
  id: number;
  number: number;
  html_url: string;
  state: string;
  title: string;
  body: string;
  /** `label` stays the branch's name after the branch is deleted. */
  head: { label: string; sha: string; repo_id: number };
  base: { label: string; repo_id: number };
  merged: boolean;
  merge_commit_sha: string | null;
  mergeable: boolean;
}

interface RawComment {
  id: number;
  user: User;
  body: string;
  html_url: string;
  created_at?: string;
  submitted_at?: string;
  state?: string;
  dismissed?: boolean;
  comments_count?: number;
  path?: string;
  position?: number;
  original_position?: number;
}

interface RawStatus {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

interface RawRef {
  object: { sha: string };
}

interface RawEvent {
  type: string;
  user: User;
  /** For a label, "1" if it was put on. */
  body: string;
  label: { name: string } | null;
  created_at: string;
}

/** A draft is a pull request whose title starts so. */
const DRAFT = /^(?:WIP:|\[WIP\])\s*/i;
const STATES: Readonly<Record<string, CiCheck["state"]>> = {
  success: "passed",
  warning: "passed",
  skipped: "passed",
  failure: "failed",
  error: "failed",
};
/** A label's event and the issue's own time are written one after the other, in whole seconds. */
const CLOCK_STEP_MS = 1000;

function issueOf({ number, html_url, title, body, user, labels, state }: RawIssue): Issue {
  return {
    number,
    url: html_url,
    title,
    body,
    author: user?.login ?? "",
    labels: labels?.map(({ name }) => name) ?? [],
    isOpen: state === "open",
    mayBeBlocked: true,
  };
}

function pullOf(raw: RawPull): Pull {
  const isDraft = DRAFT.test(raw.title);
  return {
    number: raw.number,
    url: raw.html_url,
    title: raw.title.replace(DRAFT, ""),
    body: raw.body,
    branch: raw.head.label,
    base: raw.base.label,
    head: raw.head.sha,
    state: raw.merged ? "merged" : raw.state === "open" ? "open" : "closed",
    isDraft,
    // It is not `mergeable` either while it is a draft, or while the server is still trying the merge.
    hasConflicts: raw.mergeable ? false : null,
    mergedAs: raw.merged ? raw.merge_commit_sha : null,
  };
}

function commentOf(kind: ReviewComment["kind"], raw: RawComment): Omit<ReviewComment, "canPush"> {
  return {
    id: `${kind}-${raw.id}`,
    kind,
    author: raw.user?.login ?? "",
    isBot: (raw.user?.id ?? 0) < -1,
    body: raw.body,
    verdict: raw.state === "APPROVED" ? "approved" : raw.state === "REQUEST_CHANGES" ? "changes_requested" : null,
    path: raw.path ?? null,
    line: raw.position || raw.original_position || null,
    url: raw.html_url,
    at: Date.parse(raw.submitted_at ?? raw.created_at ?? ""),
  };
}

export class Gitea implements Forge {
  readonly name = "Gitea";
  readonly #api: Api;
  readonly #repository: string;
  readonly #pushers = new Map<string, Promise<boolean>>();

  /** `path` is `owner/name`. */
  constructor(transport: Transport, path: string) {
    this.#api = new Api(transport, { limit: 50 });
    this.#repository = `repos/${encodePath(path)}`;
  }

  async repository(): Promise<{ id: string; url: string }> {
    const { id, html_url } = await this.#api.get<{ id: number; html_url: string }>(this.#repository);
    return { id: `${new URL(html_url).hostname}/${id}`, url: html_url };
  }

  async user(): Promise<string> {
    return (await this.#api.get<{ login: string }>("user")).login;
  }

  canPush(login: string): Promise<boolean> {
    return this.#pushers.getOrInsertComputed(login, () => canPushTo(this.#api, this.#repository, login));
  }

  async isProtected(branch: string): Promise<boolean> {
    const path = `${this.#repository}/branches/${encodePath(branch)}`;
    return (await unlessNotFound(this.#api.get<{ protected: boolean }>(path)))?.protected ?? false;
  }

  async issues(label?: string): Promise<Issue[]> {
    const path = withQuery(`${this.#repository}/issues`, { state: "open", type: "issues" });
    // The server's own filter passes over a label that it does not find, and then gives every issue.
    const hasLabel = ({ labels }: Issue): boolean =>
      label === undefined || labels.some((name) => name.toLowerCase() === label.toLowerCase());
    return (await this.#api.all<RawIssue>(path)).map(issueOf).filter(hasLabel).sort((a, b) => a.number - b.number);
  }

  async issue(number: number): Promise<Issue | undefined> {
    const raw = await unlessNotFound(this.#api.get<RawIssue>(`${this.#repository}/issues/${number}`));
    return raw && issueOf(raw);
  }

  /** The API has no history of an issue's text, so any change of the issue may have been an edit. */
  async issueHistory(number: number): Promise<IssueHistory> {
    const path = `${this.#repository}/issues/${number}`;
    // With no page asked for, it comes whole.
    const events = await this.#api.get<RawEvent[] | null>(`${path}/timeline`) ?? [];
    const { updated_at } = await this.#api.get<RawIssue>(path);
    return {
      labellings: events.filter(({ type, body }) => type === "label" && body === "1")
        .map(({ label, user, created_at }) => (
          { label: label?.name ?? "", by: user?.login ?? "", at: Date.parse(created_at) }
        )),
      edits: [{ by: null, at: Date.parse(updated_at) - CLOCK_STEP_MS }],
    };
  }

  async blockersOf(number: number): Promise<number[]> {
    const path = `${this.#repository}/issues/${number}`;
    const blockers: RawIssue[] = [];
    // This list says nothing of further pages. It is not found where dependencies are switched off.
    for (let page = 1;; page++) {
      const found = await unlessNotFound(this.#api.get<RawIssue[]>(`${path}/dependencies?limit=50&page=${page}`));
      const fresh = found?.filter(({ id }) => !blockers.some((known) => known.id === id)) ?? [];
      if (fresh.length === 0) break;
      blockers.push(...fresh);
    }
    const open = blockers.filter(({ state }) => state === "open");
    const own = open.length > 0 && (await this.#api.get<RawIssue>(path)).repository.id;
    return open.filter(({ repository }) => repository?.id === own).map(({ number }) => number);
  }

  #from(branch: string, pulls: readonly RawPull[]): Pull[] {
    return pulls.filter(({ head, base }) => head.label === branch && head.repo_id === base.repo_id).map(pullOf);
  }

  /** The server gives the tip that its branch has now, also if that was pushed after the merge. */
  async #asItEnded(pull: Pull): Promise<Pull> {
    if (pull.state !== "merged") return pull;
    const path = `${this.#repository}/git/refs/pull/${pull.number}/head`;
    const [ref] = [await unlessNotFound(this.#api.get<RawRef | RawRef[]>(path))].flat();
    return { ...pull, head: ref?.object.sha ?? pull.head };
  }

  async openPullOf(branch: string): Promise<Pull | undefined> {
    return this.#from(branch, await this.#api.all(`${this.#repository}/pulls?state=open`))[0];
  }

  /** The server cannot filter by branch, so only those that ended last are looked at. */
  async endedPullOf(branch: string, commits: readonly string[]): Promise<Pull | undefined> {
    const pulls = await this.#api.get<RawPull[]>(`${this.#repository}/pulls?state=closed&sort=recentupdate&limit=50`);
    const ended = await Promise.all(this.#from(branch, pulls).map((pull) => this.#asItEnded(pull)));
    return ended.find(({ head }) => commits.includes(head));
  }

  async pull(number: number): Promise<Pull> {
    return await this.#asItEnded(pullOf(await this.#api.get(`${this.#repository}/pulls/${number}`)));
  }

  async createPull({ title, body, branch, base, isDraft }: NewPull): Promise<Pull> {
    const pull = { title: isDraft ? `WIP: ${title}` : title, body, head: branch, base };
    return pullOf(await this.#api.write("POST", `${this.#repository}/pulls`, pull));
  }

  async updatePull({ number, isDraft }: Pull, change: PullChange): Promise<Pull> {
    const title = change.title && isDraft ? `WIP: ${change.title}` : change.title;
    return pullOf(await this.#api.write("PATCH", `${this.#repository}/pulls/${number}`, { ...change, title }));
  }

  async ci(commit: string): Promise<Ci> {
    const statuses = await this.#api.all<RawStatus>(`${this.#repository}/commits/${commit}/status`, "statuses");
    // An id counts only the statuses of one commit.
    return ciOf(statuses.map(({ id, context, status, description, target_url }) => ({
      id: `status-${commit}-${id}`,
      name: context,
      state: STATES[status] ?? "pending",
      url: target_url || null,
      summary: description,
    })));
  }

  /** The page of a job counts its run and itself within the repository, where the API has ids. */
  async #logOfJob(commit: string, page: string): Promise<string | undefined> {
    type Listed = { id: number; html_url: string };
    const actions = `${this.#repository}/actions`;
    const runs = await this.#api.all<Listed>(`${actions}/runs?head_sha=${commit}`, "workflow_runs");
    const run = runs.find(({ html_url }) => html_url.endsWith(page.replace(/\/jobs\/\d+$/, "")));
    const jobs = run ? await this.#api.all<Listed>(`${actions}/runs/${run.id}/jobs`, "jobs") : [];
    const job = jobs.find(({ html_url }) => html_url.endsWith(page));
    return job && (await this.#api.send({ method: "GET", path: `${actions}/jobs/${job.id}/logs` })).text;
  }

  /** Only a repository's owners may list its runs. Others can read the log beside the job's page, if that is public. */
  async #logOnPage(page: string): Promise<string | undefined> {
    const path = `${this.#repository.replace("repos", "../..")}${page}/logs`;
    const { headers, text } = await this.#api.send({ method: "GET", path });
    return headers.get("content-type")?.startsWith("text/plain") ? text : undefined;
  }

  async logOf({ id, url, summary }: CiCheck): Promise<string> {
    const [page] = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(url ?? "") ?? [];
    const log = page &&
      (await unlessHidden(this.#logOfJob(id.split("-")[1] ?? "", page)) ?? await unlessHidden(this.#logOnPage(page)));
    return await endOfLog(log || summary);
  }

  async comments(number: number): Promise<ReviewComment[]> {
    const path = `${this.#repository}/pulls/${number}/reviews`;
    const reviews = (await this.#api.all<RawComment>(path))
      .filter(({ state, dismissed }) => !dismissed && state !== "PENDING" && state !== "REQUEST_REVIEW");
    const inline: RawComment[] = [];
    for (const { id, comments_count } of reviews) {
      if (comments_count) inline.push(...await this.#api.get<RawComment[]>(`${path}/${id}/comments`));
    }
    const conversation = await this.#api.get<RawComment[]>(`${this.#repository}/issues/${number}/comments`);
    return await judgeComments(this, [
      ...reviews.map((raw) => commentOf("review", raw)),
      ...inline.map((raw) => commentOf("inline", raw)),
      ...conversation.map((raw) => commentOf("conversation", raw)),
    ]);
  }

  async comment(number: number, text: string): Promise<void> {
    await this.#api.write("POST", `${this.#repository}/issues/${number}/comments`, { body: markedAsOwn(text) });
  }
}
