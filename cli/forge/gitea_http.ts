// Calls a Gitea or a Forgejo over HTTP.
import { messageOf } from "../platform/errors.ts";
import { withoutUserInfo } from "./address.ts";
import { type Answer, type Call, CALL_LIMIT_MS, failureOf, type Transport, unreachable } from "./api.ts";
import { ForgeError } from "./forge.ts";

const MAX_REDIRECTS = 3;
const PROBE_LIMIT_MS = 10_000;

interface Sending extends Omit<Call, "path"> {
  signal: AbortSignal;
  limitMs: number;
  authorization?: string;
}

/** A repository that was renamed redirects. That is followed with the same method, and never to another server. */
async function request(first: URL, { method, body, signal, limitMs, authorization }: Sending): Promise<Answer> {
  const limit = AbortSignal.timeout(limitMs);
  try {
    for (let url = first, left = MAX_REDIRECTS;; left--) {
      const response = await fetch(url, {
        method,
        headers: { "content-type": "application/json", ...(authorization && { authorization }) },
        body: body && JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.any([signal, limit]),
      });
      const { status, headers } = response;
      const text = await response.text();
      const next = status >= 300 && status < 400 && URL.parse(headers.get("location") ?? "", url);
      if (!next || next.origin !== first.origin || left === 0) return { status, headers, text };
      url = next;
    }
  } catch (error) {
    signal.throwIfAborted();
    const cause = messageOf((error as Error).cause ?? error).replace(/^.*?\): /s, "");
    throw unreachable(first.host, limit.aborted ? "it took too long" : withoutUserInfo(cause));
  }
}

/** Asks with no login. It throws if the server cannot say just now. */
export async function isGitea(url: string, signal: AbortSignal): Promise<boolean> {
  const target = new URL(`${url}/api/v1/version`);
  const answer = await request(target, { method: "GET", signal, limitMs: PROBE_LIMIT_MS });
  const { status, text } = answer;
  if (status >= 500 || status === 429) throw failureOf({ host: target.host, loginHint: "" }, answer);
  // A server that shows nothing to a visitor still refuses in its own words.
  return status === 200 ? /^\{"version":"[^"]+"\}\s*$/.test(text) : /Only signed in user|\/api\/swagger"/.test(text);
}

export function giteaTransport(
  url: string,
  findAuthorization: () => Promise<string | undefined>,
  signal: AbortSignal,
): Transport {
  const { host } = new URL(url);
  const loginHint = `Make a token at ${url}/user/settings/applications. ` +
    `Give it to \`tea login add\`, or set GITEA_TOKEN and GITEA_URL=${url}`;
  let found: Promise<string | undefined> | undefined;
  return {
    host,
    loginHint,
    async send({ path, ...call }): Promise<Answer> {
      const authorization = await (found ??= findAuthorization());
      // The error for a header that is not valid would quote it.
      if (!authorization || /[^ -~]/.test(authorization)) {
        throw new ForgeError("logged_out", `There is no login for ${host}`, { hint: loginHint });
      }
      return await request(new URL(`${url}/api/v1/${path}`), {
        ...call,
        signal,
        limitMs: CALL_LIMIT_MS,
        authorization,
      });
    },
  };
}
