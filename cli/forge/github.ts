// GitHub and GitHub Enterprise.
import { encodePath } from "./address.ts";
import { Api, rateLimited, type Transport, unlessHidden, unlessNotFound, withQuery } from "./api.ts";
import type { Ci, CiCheck, Forge, Issue, IssueHistory, NewPull, Pull, PullChange, ReviewComment } from "./forge.ts";
import { ForgeError } from "./forge.ts";
import { checksOn } from "./github_checks.ts";
import { ciOf, endOfLog, judgeComments, markedAsOwn } from "./results.ts";

/** Null for an account that was deleted. */
type User = { login: string; type?: string } | null;

interface RawIssue {
  id: number;
  number: number;
  html_url: string;
  repository_url: string;
  state: string;
  title: string;
  body?: string | null;
  user: User;
  labels: (string | { name: string })[];
  pull_request?: object;
  issue_dependencies_summary?: { blocked_by: number };
}

interface RawPull {
  id: number;
  number: number;
  html_url: string;
  state: string;
  title: string;
  body: string | null;
  draft?: boolean;
  head: { ref: string; sha: string; repo: { id: number } | null };
  base: { ref: string; repo: { id: number } };
  merged_at: string | null;
  merge_commit_sha: string | null;
  mergeable?: boolean | null;
}

interface RawComment {
  id: number;
  user: User;
  body?: string;
  html_url: string;
  created_at?: string;
  submitted_at?: string;
  state?: string;
  path?: string;
  line?: number | null;
  original_line?: number | null;
  pull_request_review_id?: number | null;
}

interface RawEvent {
  id: number;
  event: string;
  actor: User;
  created_at: string;
  label?: { name: string };
}

/** The REST API does not tell when an issue's text was edited. */
const LAST_EDIT = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt editor { login } } }
}`;

interface LastEdit {
  data?: { repository: { issue: { lastEditedAt: string | null; editor: User } | null } | null };
  errors?: { type?: string; message: string }[];
}

function issueOf(raw: RawIssue): Issue {
  return {
    number: raw.number,
    url: raw.html_url,
    title: raw.title,
    body: raw.body ?? "",
    author: raw.user?.login ?? "",
    labels: raw.labels.map((label) => typeof label === "string" ? label : label.name),
    isOpen: raw.state === "open",
    mayBeBlocked: Boolean(raw.issue_dependencies_summary?.blocked_by),
  };
}

function pullOf(raw: RawPull): Pull {
  return {
    number: raw.number,
    url: raw.html_url,
    title: raw.title,
    body: raw.body ?? "",
    branch: raw.head.ref,
    base: raw.base.ref,
    head: raw.head.sha,
    state: raw.merged_at ? "merged" : raw.state === "open" ? "open" : "closed",
    isDraft: raw.draft ?? false,
    hasConflicts: typeof raw.mergeable === "boolean" ? !raw.mergeable : null,
    // Until the merge it names a trial.
    mergedAs: raw.merged_at ? raw.merge_commit_sha : null,
  };
}

function commentOf(kind: ReviewComment["kind"], raw: RawComment): Omit<ReviewComment, "canPush"> {
  return {
    id: `${kind}-${raw.id}`,
    kind,
    author: raw.user?.login ?? "",
    isBot: raw.user?.type === "Bot",
    body: raw.body ?? "",
    verdict: raw.state === "APPROVED" ? "approved" : raw.state === "CHANGES_REQUESTED" ? "changes_requested" : null,
    path: raw.path ?? null,
    line: raw.line ?? raw.original_line ?? null,
    url: raw.html_url,
    at: Date.parse(raw.submitted_at ?? raw.created_at ?? ""),
  };
}

export class GitHub implements Forge {
  readonly name = "GitHub";
  readonly #api: Api;
  readonly #path: string;
  readonly #repository: string;
  readonly #pushers = new Map<string, Promise<boolean>>();

  /** `path` is `owner/name`. */
  constructor(transport: Transport, path: string) {
    this.#api = new Api(transport, { per_page: 100 });
    this.#path = path;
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
    return this.#pushers.getOrInsertComputed(login, async () => {
      if (login === "") return false;
      const path = `${this.#repository}/collaborators/${encodeURIComponent(login)}/permission`;
      const found = await unlessNotFound(this.#api.get<{ permission: string }>(path));
      return found?.permission === "write" || found?.permission === "admin";
    });
  }

  async isProtected(branch: string): Promise<boolean> {
    const path = `${this.#repository}/branches/${encodeURIComponent(branch)}`;
    return (await unlessNotFound(this.#api.get<{ protected: boolean }>(path)))?.protected ?? false;
  }

  async issues(label?: string): Promise<Issue[]> {
    const query = { state: "open", labels: label, sort: "created", direction: "asc" };
    const all = await this.#api.all<RawIssue>(withQuery(`${this.#repository}/issues`, query));
    return all.filter(({ pull_request }) => !pull_request).map(issueOf);
  }

  async issue(number: number): Promise<Issue | undefined> {
    const raw = await unlessNotFound(this.#api.get<RawIssue>(`${this.#repository}/issues/${number}`));
    return raw && issueOf(raw);
  }

  async issueHistory(number: number): Promise<IssueHistory> {
    const events = (await this.#api.all<RawEvent>(`${this.#repository}/issues/${number}/events`))
      .map(({ event, actor, created_at, label }) => (
        { event, label: label?.name ?? "", by: actor?.login ?? "", at: Date.parse(created_at) }
      ));
    return {
      labellings: events.filter(({ event }) => event === "labeled"),
      edits: [...events.filter(({ event }) => event === "renamed").slice(-1), ...await this.#lastEditOf(number)],
    };
  }

  async #lastEditOf(number: number): Promise<IssueHistory["edits"]> {
    const [owner, name] = this.#path.split("/");
    const body = { query: LAST_EDIT, variables: { owner, name, number } };
    const answer = await this.#api.send({ method: "POST", path: "graphql", body });
    const { data, errors: [error] = [] } = this.#api.parse<LastEdit>(answer);
    if (error?.type?.startsWith("RATE_LIMIT")) throw rateLimited(this.#api.host, answer.headers);
    const issue = data?.repository?.issue;
    if (!issue) {
      throw new ForgeError("refused", `${this.#api.host} does not show the edits of #${number}: ${error?.message}`, {
        hint: "Check that the login may read the repository's issues.",
      });
    }
    return issue.lastEditedAt ? [{ by: issue.editor?.login ?? "", at: Date.parse(issue.lastEditedAt) }] : [];
  }

  async blockersOf(number: number): Promise<number[]> {
    const path = `${this.#repository}/issues/${number}`;
    const blockers = (await unlessNotFound(this.#api.all<RawIssue>(`${path}/dependencies/blocked_by`)) ?? [])
      .filter(({ state }) => state === "open");
    // The remote may have the repository's name from before it was renamed.
    const own = blockers.length > 0 && (await this.#api.get<RawIssue>(path)).repository_url;
    return blockers.filter(({ repository_url }) => repository_url === own).map(({ number }) => number);
  }

  async #pullsOf(branch: string, state: string): Promise<Pull[]> {
    const head = `${this.#path.split("/")[0]}:${branch}`;
    const all = await this.#api.all<RawPull>(withQuery(`${this.#repository}/pulls`, { state, head }));
    return all.filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id).map(pullOf);
  }

  async openPullOf(branch: string): Promise<Pull | undefined> {
    return (await this.#pullsOf(branch, "open"))[0];
  }

  async endedPullOf(branch: string, commits: readonly string[]): Promise<Pull | undefined> {
    return (await this.#pullsOf(branch, "closed")).find(({ head }) => commits.includes(head));
  }

  async pull(number: number): Promise<Pull> {
    return pullOf(await this.#api.get(`${this.#repository}/pulls/${number}`));
  }

  async createPull({ title, body, branch, base, isDraft }: NewPull): Promise<Pull> {
    const pull = { title, body, head: branch, base, draft: isDraft };
    return pullOf(await this.#api.write("POST", `${this.#repository}/pulls`, pull));
  }

  async updatePull({ number }: Pull, change: PullChange): Promise<Pull> {
    return pullOf(await this.#api.write("PATCH", `${this.#repository}/pulls/${number}`, change));
  }

  async ci(commit: string): Promise<Ci> {
    return ciOf(await checksOn(this.#api, this.#repository, commit));
  }

  async logOf({ id, summary }: CiCheck): Promise<string> {
    // A job of GitHub Actions has the id of its check run.
    const job = /^job-(\d+)$/.exec(id)?.[1];
    const path = `${this.#repository}/actions/jobs/${job}/logs`;
    const log = job && await unlessHidden(this.#api.send({ method: "GET", path }));
    return await endOfLog(log && log.text || summary);
  }

  async comments(number: number): Promise<ReviewComment[]> {
    const read = (path: string): Promise<RawComment[]> => this.#api.all(`${this.#repository}/${path}`);
    const reviews = await read(`pulls/${number}/reviews`);
    const inline = await read(`pulls/${number}/comments`);
    const conversation = await read(`issues/${number}/comments`);
    const standing = reviews.filter(({ state }) => state !== "PENDING" && state !== "DISMISSED");
    // One of a review that was sent between these calls is read the next time, with its review.
    const stands = ({ pull_request_review_id: review }: RawComment): boolean =>
      !review || standing.some(({ id }) => id === review);
    return await judgeComments(this, [
      ...standing.map((raw) => commentOf("review", raw)),
      ...inline.filter(stands).map((raw) => commentOf("inline", raw)),
      ...conversation.map((raw) => commentOf("conversation", raw)),
    ]);
  }

  async comment(number: number, text: string): Promise<void> {
    await this.#api.write("POST", `${this.#repository}/issues/${number}/comments`, { body: markedAsOwn(text) });
  }
}
