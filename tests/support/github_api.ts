// The stand-in's REST API: the operations of GitHub's that agentgrid uses, over the plain data of `github.ts`.
import assert from "node:assert/strict";
import { checkedAnswer, checkRequest, runGraphql } from "../schemas/github.ts";
import { json } from "./hosted.ts";

const REPO = "/repos/{owner}/{repo}";
/** Smaller than GitHub's, so that a few items take several pages. */
const PAGE_SIZE = 10;
const NOT_FOUND = [404, { message: "Not Found" }];
const PERMISSIONS = { me: "write", maintainer: "admin", stranger: "read", triager: "read" };

const userOf = (login) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" });
const invalid = (message) => [422, { message: "Validation Failed", errors: [{ code: "custom", message }] }];

function issueOf(hosted, { number, title, body, by, state, labels, blockers, branch }) {
  return {
    id: 1000 + number,
    number,
    title,
    body: body || null,
    state: state === "open" ? "open" : "closed",
    user: userOf(by),
    labels: labels.map((name) => ({ name })),
    html_url: `${hosted.page}/${branch ? "pull" : "issues"}/${number}`,
    repository_url: `https://api.example.com/repos/${hosted.path}`,
    pull_request: branch && {},
    issue_dependencies_summary: { blocked_by: blockers.filter((other) => hosted.item(other).state === "open").length },
  };
}

function pullOf(hosted, { number, title, body, by, state, branch, base, head, isDraft, mergedAs }) {
  const repo = { id: 1 };
  return {
    id: 2000 + number,
    number,
    title,
    body: body || null,
    user: userOf(by),
    state: state === "open" ? "open" : "closed",
    draft: isDraft,
    html_url: `${hosted.page}/pull/${number}`,
    head: { ref: branch, sha: head, repo },
    base: { ref: base, repo },
    merged_at: mergedAs ? "2020-01-01T00:00:00Z" : null,
    merge_commit_sha: mergedAs ?? "f".repeat(40),
  };
}

async function wholePullOf(hosted, pull) {
  // As on GitHub, the first look at a pair of commits only starts the trial merge.
  const pair = `${await hosted.tipOf(pull.base)} ${pull.head}`;
  const mergeable = pull.state === "open" && pull.tried === pair ? Boolean(await hosted.mergedTree(pull)) : null;
  pull.tried = pair;
  return { ...pullOf(hosted, pull), merged: pull.state === "merged", mergeable };
}

function commentOf(hosted, { id, body, by, at }) {
  return { id, body, user: userOf(by), html_url: `${hosted.page}#comment-${id}`, created_at: at };
}

const jobsOn = (hosted, commit) => hosted.checksOf(commit).filter(({ log }) => log !== undefined);

function jobOf({ id, name, commit, state }) {
  const isOver = state !== "pending";
  return {
    id,
    name,
    head_sha: commit,
    status: isOver ? "completed" : "in_progress",
    conclusion: isOver ? state : null,
  };
}

async function whyNotOpen(hosted, { branch, base }) {
  const [from, to] = [await hosted.tipOf(branch), await hosted.tipOf(base)];
  if (!from || !to) return `The ${from ? base : branch} branch has been deleted`;
  if (await hosted.look("rev-list", `${to}..${from}`) === "") return `No commits between ${base} and ${branch}`;
}

/** Each gives a status and a value. `page` cuts a list down to the page that was asked for. */
const ROUTES = {
  "GET /user": () => [200, { login: "me" }],
  [`GET ${REPO}`]: (hosted) => [200, { id: 1, full_name: hosted.path, html_url: hosted.page }],
  [`GET ${REPO}/collaborators/{username}/permission`]: (_, { username }) =>
    PERMISSIONS[username] ? [200, { permission: PERMISSIONS[username] }] : NOT_FOUND,
  [`GET ${REPO}/branches/{branch}`]: async (hosted, { branch }) =>
    await hosted.tipOf(branch) ? [200, { name: branch, protected: hosted.protectedBranches.has(branch) }] : NOT_FOUND,

  [`GET ${REPO}/issues`](hosted, { query, page }) {
    const wanted = query.get("labels")?.toLowerCase().split(",") ?? [];
    const found = hosted.items.filter(({ state, labels }) =>
      state === "open" && wanted.every((name) => labels.some((label) => label.toLowerCase() === name))
    );
    return [
      200,
      page(query.get("direction") === "asc" ? found : found.toReversed()).map((one) => issueOf(hosted, one)),
    ];
  },
  [`GET ${REPO}/issues/{issue_number}`]: (hosted, { item }) => [200, issueOf(hosted, item)],
  [`GET ${REPO}/issues/{issue_number}/events`]: (_, { item, page }) => [
    200,
    page(item.events).map(({ by, at, ...event }) => ({ ...event, actor: userOf(by), created_at: at })),
  ],
  [`GET ${REPO}/issues/{issue_number}/dependencies/blocked_by`]: (hosted, { item, page }) => [
    200,
    page(item.blockers).map((number) => issueOf(hosted, hosted.item(number))),
  ],
  [`GET ${REPO}/issues/{issue_number}/comments`]: (hosted, { item, page }) => [
    200,
    page(item.comments).map((one) => commentOf(hosted, one)),
  ],
  [`POST ${REPO}/issues/{issue_number}/comments`]: (hosted, { item, body }) => [
    201,
    commentOf(hosted, hosted.comment(item.number, body.body, { by: "me" })),
  ],

  [`GET ${REPO}/pulls`](hosted, { query, page }) {
    const head = query.get("head");
    const found = hosted.items.filter(({ branch, state }) =>
      branch && (!head || head === `acme:${branch}`) && (state === "open") === (query.get("state") !== "closed")
    );
    return [200, page(found.toReversed()).map((one) => pullOf(hosted, one))];
  },
  async [`POST ${REPO}/pulls`](hosted, { body: { title, body, head: branch, base, draft } }) {
    const [obstacle, head] = [await whyNotOpen(hosted, { branch, base }), await hosted.tipOf(branch)];
    if (obstacle) return invalid(obstacle);
    if (title.length > 256 || body.length > 65_536) return invalid("The title or the body is too long");
    if (hosted.items.some((one) => one.state === "open" && one.branch === branch && one.base === base)) {
      return invalid(`A pull request already exists for acme:${branch}.`);
    }
    const pull = hosted.add({ title, body, by: "me", branch, base, head, isDraft: draft ?? false });
    return [201, await wholePullOf(hosted, pull)];
  },
  [`GET ${REPO}/pulls/{pull_number}`]: async (hosted, { item }) => [200, await wholePullOf(hosted, item)],
  async [`PATCH ${REPO}/pulls/{pull_number}`](hosted, { item, body }) {
    if (item.state === "merged" && body.state) return invalid("A merged pull request cannot be reopened or closed");
    if (item.state !== "open" && body.base) return invalid("Cannot change the base branch of a closed pull request.");
    const obstacle = (body.state === "open" || body.base) && await whyNotOpen(hosted, { ...item, ...body });
    if (obstacle) return invalid(obstacle);
    Object.assign(item, body);
    await hosted.afterPush();
    return [200, await wholePullOf(hosted, item)];
  },
  [`GET ${REPO}/pulls/{pull_number}/reviews`]: (hosted, { item, page }) => [
    200,
    page(item.reviews.filter(({ state, by }) => state !== "PENDING" || by === "me")).map((review) => {
      const { created_at, ...rest } = commentOf(hosted, review);
      return { ...rest, state: review.state, submitted_at: review.state === "PENDING" ? undefined : created_at };
    }),
  ],
  [`GET ${REPO}/pulls/{pull_number}/comments`]: (hosted, { item, page }) => [
    200,
    page(item.inline).map((one) => (
      { ...commentOf(hosted, one), path: one.path, line: one.line, pull_request_review_id: one.review }
    )),
  ],

  [`GET ${REPO}/commits/{ref}/status`](hosted, { ref, page }) {
    const all = hosted.checksOf(ref).filter(({ log }) => log === undefined);
    const statuses = page(all).map(({ id, name, state }) => ({ id, context: name, state, description: state }));
    // With no statuses at all, GitHub says "pending".
    return [200, { state: "pending", sha: ref, total_count: all.length, statuses }];
  },
  [`GET ${REPO}/commits/{ref}/check-runs`](hosted, { ref, page }) {
    if (hosted.isTokenFineGrained) return [403, { message: "Resource not accessible by personal access token" }];
    const all = jobsOn(hosted, ref);
    const check_runs = page(all)
      .map((job) => ({ ...jobOf(job), app: { slug: "github-actions" }, check_suite: { id: 500 + job.run } }));
    return [200, { total_count: all.length, check_runs }];
  },
  [`GET ${REPO}/actions/runs`](hosted, { query, page }) {
    const all = [...new Map(jobsOn(hosted, query.get("head_sha")).map(({ run, workflow }) => [run, workflow]))];
    const workflow_runs = page(all)
      .map(([id, workflow_id]) => ({ id, workflow_id, event: "pull_request", check_suite_id: 500 + id }));
    return [200, { total_count: all.length, workflow_runs }];
  },
  [`GET ${REPO}/actions/runs/{run_id}/jobs`](hosted, { run_id, page }) {
    const isOfRun = ({ run }) => run === Number(run_id);
    const all = jobsOn(hosted, hosted.checks.findLast(isOfRun).commit).filter(isOfRun);
    return [200, { total_count: all.length, jobs: page(all).map(jobOf) }];
  },
  [`GET ${REPO}/actions/jobs/{job_id}/logs`]: (_, { job_id, url }) => [302, undefined, {
    location: `${url.origin}/stored-logs/${job_id}?signature=secret`,
  }],
};

export function rateLimitAnswer(seconds) {
  return json(403, checkedAnswer(null, 403, { message: "API rate limit exceeded for user ID 1." }), {
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": `${Math.ceil(Date.now() / 1000 + seconds)}`,
  });
}

/** As Actions writes it: with times, and with the cleaning up after the error. */
function storedLog(hosted, id) {
  const { log } = hosted.checks.find((one) => one.id === id);
  const lines = [...log.split("\n"), "##[error]Process completed with exit code 1.", "Post job cleanup."];
  const body = `\ufeff${lines.map((line) => `2020-01-01T00:00:00.0000000Z ${line}\n`).join("")}`;
  return { status: 200, headers: { "content-type": "text/plain" }, body };
}

function graphOf(hosted) {
  const issue = ({ number }) => {
    const { edit } = hosted.item(number);
    return { lastEditedAt: edit?.at ?? null, editor: edit ? { __typename: "User", login: edit.by } : null };
  };
  return { repository: ({ owner, name }) => `${owner}/${name}` === hosted.path ? { issue } : null };
}

export async function answerApi(hosted, { method, url: target, headers, body: bytes }) {
  const url = new URL(target, `https://${headers.host}`);
  // An Enterprise server has its APIs below /api.
  const path = url.pathname.replace(/^\/api(\/v3)?(?=\/)/, "");
  if (path.startsWith("/stored-logs/")) return storedLog(hosted, Number(path.split("/")[2]));
  if (headers.authorization !== `token ${hosted.token}`) {
    return json(401, checkedAnswer(null, 401, { message: "Bad credentials" }));
  }
  const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
  if (`${method} ${path}` === "POST /graphql") return json(200, await runGraphql(body, graphOf(hosted)));

  const [route, match] = Object.keys(ROUTES)
    .map((route) => [route, new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(`${method} ${path}`)])
    .find(([, match]) => match) ?? assert.fail("The stand-in has no such operation");
  const inPath = Object.fromEntries(
    Object.entries(match.groups ?? {}).map(([key, text]) => [key, decodeURIComponent(text)]),
  );
  const query = url.searchParams;
  checkRequest(route, { inPath, query, body });

  const links = {};
  function page(list) {
    const number = Number(query.get("page") ?? 1);
    const next = new URL(url);
    next.searchParams.set("page", number + 1);
    if (list.length > number * PAGE_SIZE) links.link = `<${next}>; rel="next"`;
    return list.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE);
  }
  const number = inPath.issue_number ?? inPath.pull_number;
  const item = number && hosted.item(Number(number));
  const isMissing = (inPath.owner && `${inPath.owner}/${inPath.repo}` !== hosted.path) || (number && !item);
  const [status, value, more] = isMissing
    ? NOT_FOUND
    : await ROUTES[route](hosted, { ...inPath, url, query, body, item, page });
  return json(status, checkedAnswer(route, status, value), { ...links, ...more });
}
