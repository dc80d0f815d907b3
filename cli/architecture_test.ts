import assert from "node:assert/strict";
import { join } from "node:path";
import { ADAPTERS } from "./agents/registry.ts";

const ALL = "*";

/** From the top down, each with the files that other subjects may import. Operations may always be imported. */
const SUBJECTS = {
  "main.ts": ALL,
  "surfaces": "command/run network/sdk",
  "catalogue.ts": ALL,
  "overview": "conversation_items host_feed overview timeline",
  "setup": "",
  "worker": "",
  "dispatch": "preflight/agents preflight/finding preview queue/entries report/report runs",
  "races": "past_races",
  "watcher": "",
  "chat": "line",
  "team": "handle_requests inherited_launch mail/store",
  "presets": "launch library",
  "grids": "inputs map",
  "network": `agents/config agents/custom_tools agents/example agents/mcp_servers agents/project
    agents/run agents/worker_context hub/migrations hub/serve journal_file protocol`,
  "usage": "spending",
  "pull_requests": "closing publish refresh",
  "conversations": "brief sleep_timer story transcript",
  "worktrees": `author base_branch changes check commands commit_hooks commits conflicts delete discard duplicate
    history inputs isolate last_verification make merge merge_problems merged messages origin project project_proposal
    protection reflog remote_turn reopen rules snapshot submodules unfinished unsaved verify`,
  "board": "attempts changes claims importing issue_text issues items plans/earlier states undo",
  "forge": "forge references remote",
  "memory": "conversations project query search words",
  "discussions": "event_text log plan results store",
  "sessions": `attach background_session conversations headless_program headless_session headless_store history_reader
    login pane_outcome pane_session plain_limit remote_session resume session start started stopping waiting`,
  "restore": "agent_pane folders kill plan restore saved_grid session_file",
  "launch": "add_pane drop_folder initial_prompts launch_agents open_grid team_brief",
  "terminal/registry": "agents describe log_reader targets",
  "terminal/alerts": "alert announce devices push_queue recipients",
  "terminal/windows": `add agent_lists close confined create fit inputs layout log_pipe place program slots starter
    tmux_sessions window wrapper`,
  "terminal/delivery": "accepted interrupt keys missions obstacles plain prompts results send text waiting",
  "terminal/leads": "guards host",
  "terminal/status": `all_hosts busy_shell capture changes conversations derive describe line_mode observation observe
    progress readings reports requests statuses until watcher_start`,
  "terminal/panes": "arrangements conversation_log inputs labels listing options records rows saved_pane targets",
  "pools": "agent_line client health job_refs job_store jobs names pool protocol put_work run_job ssh sweep trial",
  "sandbox": "e2b e2b_errors lifecycle local own_state tail toolchains worker",
  "hosts": "all_hosts call exchange failures handover host_status hosts protocol push_grants",
  "settings": "change config defaults pool_settings",
  "agents": `acp/client acp/screen acp/shipped acp/transcript adapter allowance arguments caller clients
    copied_history declared declared_launch dialogs/dialog dialogs/plain dialogs/read dialogs/yes_or_no environment
    events faults headless headless_run history identities input_request load_registry
    marks mentions modes probe registry screen skills tested
    text_match tool_summary turns unattended`,
  "platform": ALL,
};

function sourcesIn(folder) {
  return [...Deno.readDirSync(join(import.meta.dirname, folder))].flatMap(({ name, isDirectory }) => {
    const path = join(folder, name);
    if (isDirectory) return sourcesIn(path);
    if (!/\.tsx?$/.test(path) || path.endsWith("_test.ts")) return [];
    const code = Deno.readTextFileSync(join(import.meta.dirname, path)).replace(/^\s*(\/\/|\/?\*).*$/gm, "");
    const imports = [...code.matchAll(/(?:\bfrom |\bimport[ (])"(\.[^"]+)"/g)].map(([, target]) =>
      join(folder, target)
    );
    return [{ path, code, imports: imports.filter((target) => /^\w.*\.tsx?$/.test(target)) }];
  });
}

const SOURCES = sourcesIn(".");
const ORDER = Object.keys(SUBJECTS);
const subjectOf = (path) => ORDER.find((subject) => `${path}/`.startsWith(`${subject}/`));
const CROSSINGS = SOURCES.flatMap(({ path, imports }) => imports.map((target) => ({ path, target })))
  .filter(({ path, target }) => subjectOf(path) !== subjectOf(target));
const filesWith = (pattern) => SOURCES.filter(({ code }) => pattern.test(code)).map(({ path }) => path);
const outside = (folder, paths) => paths.filter((path) => !path.startsWith(`${folder}/`));

Deno.test("every source file, the web app's too, belongs to a subject", () => {
  assert(SOURCES.some(({ path }) => path.endsWith(".tsx")));
  assert.deepEqual(SOURCES.map(({ path }) => path).filter((path) => !subjectOf(path)), []);
});

Deno.test("imports between subjects only run down", () => {
  assert(CROSSINGS.length > SOURCES.length);
  const rank = (path) => ORDER.indexOf(subjectOf(path));
  assert.deepEqual(CROSSINGS.filter(({ path, target }) => rank(target) < rank(path)), []);
});

Deno.test("others import just the files that a subject lists", () => {
  for (const [subject, listed] of Object.entries(SUBJECTS).filter(([, listed]) => listed !== ALL)) {
    const imported = CROSSINGS.map(({ target }) => target)
      .filter((target) => subjectOf(target) === subject && !target.endsWith("_operation.ts"))
      .map((target) => target.slice(subject.length + 1, -".ts".length));
    assert.deepEqual([...new Set(imported)].sort(), listed.match(/\S+/g) ?? [], subject);
  }
});

Deno.test("no file imports itself through others, not even for a type or on demand", () => {
  const importsOf = new Map(SOURCES.map(({ path, imports }) => [path, imports]));
  const cleared = new Set();
  function follow(path, trail) {
    assert(!trail.includes(path), [...trail.slice(trail.indexOf(path)), path].join(" imports "));
    if (!cleared.has(path)) { for (const next of importsOf.get(path) ?? []) follow(next, [...trail, path]); }
    cleared.add(path);
  }
  for (const { path } of SOURCES) follow(path, []);
});

Deno.test("the manual's map has the subjects in the same order", () => {
  const page = Deno.readTextFileSync(join(import.meta.dirname, "../docs/architecture.md"));
  const mapped = Array.from(page.matchAll(/^\| `([\w/.]+?)\/?` /gm), ([, subject]) => subject);
  assert.deepEqual(mapped, ORDER.slice(1));
});

Deno.test("the manual's list of files names only files that are there", () => {
  const page = Deno.readTextFileSync(join(import.meta.dirname, "../docs/architecture.md"));
  const parts = /^## Which file to open$([^]*?)^## /m.exec(page)[1].split(/^(?=\*\*`)/m).slice(1);
  const named = parts.flatMap((part) => {
    const [folder, ...names] = Array.from(part.matchAll(/`([\w/]+(?:\/|\.tsx?))`/g), ([, name]) => name);
    return names.filter((name) => !name.endsWith("/")).map((name) => folder + name);
  });
  assert(named.length > ORDER.length);
  assert.deepEqual(named.filter((path) => !SOURCES.some((source) => source.path === path)), []);
});

for (const program of ["tmux", "git"]) {
  Deno.test(`only platform/${program} runs ${program}`, () => {
    const spawning = new RegExp(`Deno\\.Command\\(\\s*[^,)]*${program}`, "i");
    assert.deepEqual(outside(`platform/${program}`, filesWith(spawning)), []);
  });
}

Deno.test("outside platform, a program is only ever started by its literal name", () => {
  assert.deepEqual(outside("platform", filesWith(/Deno\.Command\(\s*[^\s"]|child_process|Deno\.spawn/)), []);
});

Deno.test("outside agents, no code branches on an agent's name or imports its folder", () => {
  const name = `(${ADAPTERS.map((adapter) => adapter.name).join("|")})`;
  const naming = new RegExp(`["']${name}["']|[/|(^]${name}[/|)$]|\\b${name}:|\\.${name}\\b`);
  assert(filesWith(naming).length >= ADAPTERS.length);
  assert.deepEqual(outside("agents", filesWith(naming)), []);
});

Deno.test("imports are literal, so that the bundle and the binary hold everything but the user's own modules", () => {
  assert.deepEqual(filesWith(/\bimport\((?!"[^"]+"\))/), ["platform/user_modules.ts"]);
});
