// A real Gitea on loopback. One serves all the tests of a file, and ends with their process.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { forgeProgram, output } from "./hosted.ts";
import { until } from "./world.ts";

export const PASSWORD = "a-password-for-tests";
/** Gitea refuses to run as root. */
const NOBODY = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};

function settingsFor(root, port) {
  return `WORK_PATH = ${root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[repository]
ROOT = ${root}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 10
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Warn
`;
}

function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

async function start() {
  const root = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "ag-gitea-" }));
  const program = `${root}/gitea`;
  // Its user may have no way into the checkout.
  const installed = Deno.realPathSync(forgeProgram("gitea"));
  await Deno.link(installed, program).catch(() => Deno.copyFile(installed, program));
  const port = freePort();
  Deno.writeTextFileSync(`${root}/app.ini`, settingsFor(root, port));
  if (NOBODY.uid) { for (const path of [root, `${root}/app.ini`]) Deno.chownSync(path, NOBODY.uid, NOBODY.gid); }
  const options = { cwd: root, env: { HOME: root, PATH: Deno.env.get("PATH"), USER: "git" }, ...NOBODY };

  // The shell waits for its stdin to close, so the server and its folder go even if the tests are killed.
  const script = `"$0" -c app.ini web >log 2>&1 & read -r _; kill -9 $!; wait; sleep 1; rm -rf "$PWD"`;
  const streams = { stdin: "piped", stdout: "null", stderr: "null" };
  const server = new Deno.Command("/bin/sh", {
    args: ["-c", script, program],
    clearEnv: true,
    detached: true,
    ...streams,
    ...options,
  })
    .spawn();
  server.unref();
  addEventListener("unload", () => void server.stdin.close());
  const origin = `http://127.0.0.1:${port}`;
  const answers = () => fetch(`${origin}/api/v1/version`).then((response) => response.text(), () => false);
  await until("Gitea answers", answers, 120_000).catch(() =>
    assert.fail(`Gitea did not start: ${readText(`${root}/log`)}`)
  );

  const flags = ["--username=root", "--email=root@example.com", `--password=${PASSWORD}`, "--admin", "--access-token"];
  const made = await output(program, ["-c", `${root}/app.ini`, "admin", "user", "create", ...flags], options);
  const adminToken = /\b[\da-f]{40}\b/.exec(made.stdout)?.[0];
  assert(adminToken, made.stdout + made.stderr);

  async function attempt(method, path, body, by = "root") {
    const authorization = path.endsWith("/tokens") ? `Basic ${btoa(`root:${PASSWORD}`)}` : `token ${adminToken}`;
    const response = await fetch(`${origin}/api/v1/${path}`, {
      method,
      headers: { authorization, sudo: by, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, text, value: /^[[{]/.test(text) ? JSON.parse(text) : undefined };
  }
  async function call(method, path, ...rest) {
    const { status, text, value } = await attempt(method, path, ...rest);
    assert(status < 300, `${method} ${path}: ${status} ${text}`);
    return value;
  }
  for (const username of ["me", "maintainer", "stranger"]) {
    const user = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
    await call("POST", "admin/users", user);
  }
  const scopes = ["write:repository", "write:issue", "read:user", "read:organization"];
  const { sha1: token } = await call("POST", "users/me/tokens", { name: "agentgrid", scopes });
  return { root, origin, token, server, attempt, call };
}

let started;

export function giteaServer() {
  return started ??= start();
}
