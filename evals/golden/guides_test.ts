// Runs the commands in each guide's `console` blocks. With RECORD=1, what they print is written into the guides.
import assert from "node:assert/strict";
import { namesIn, readText } from "../../cli/platform/files.ts";
import { shellQuote } from "../../cli/platform/shell.ts";
import { hostOn, logIn, WITH_GH } from "../../tests/support/forges.ts";
import { Machine } from "../../tests/support/hosts.ts";
import { filesOf, makeRepository, put } from "../../tests/support/repository.ts";
import { REPOSITORY, until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const GUIDES = `${REPOSITORY}/docs/guides`;
const BLOCK = /(?<=^```console\n)[^]*?(?=^```$)/gm;
const PROJECT = {
  "package.json": { name: "shop", scripts: { test: "node --check cart.js" } },
  "package-lock.json": { name: "shop", lockfileVersion: 3, packages: { "": { name: "shop" } } },
  "cart.js": "",
  ".gitignore": ".env\nnode_modules\n",
  ".env": "PORT=3000\n",
};
/** What the model does for a prompt that holds each key: the file that it writes, and its reply. */
const WORK = {
  "ISO 8601": ["dates.js", "Dates are written as ISO 8601."],
  "Choose a date format": [null, "Should dates be ISO 8601, or follow the user's locale?"],
  "Add the export route": ["export.js", "Added GET /export."],
  "Add a CSV writer": ["csv.js", "Added toCsv."],
  "login page": ["login.js", "Added the login page."],
  "search box": ["search.js", "Added the search box."],
  "What does this": [null, "It is a small web shop."],
  "riskiest": [null, "cart.js, since it has no tests."],
};

function direct({ prompt, toolResult, history }, work) {
  if (/grid with two/.test(history.join())) {
    const input = { size: "1x2", agent: "claude", name: "crew" };
    return toolResult
      ? { words: ["The grid crew is open."] }
      : { tool: "mcp__plugin_agentgrid_agentgrid__grid_create", input };
  }
  // A task's prompt also names those that it builds on, so its own title is looked at alone.
  const asked = history.findLast((text) => text.trim() && !/changed no file/.test(text)) ?? prompt;
  const text = /answer of[^]*|Your task is T.*/.exec(asked)?.[0] ?? asked;
  const [file, reply] = Object.entries(work).find(([key]) => text.includes(key))?.[1] ?? [null, "Done."];
  const input = { file_path: file, content: `// ${reply}\n` };
  return file && toolResult === undefined ? { tool: "Write", input } : { words: [reply] };
}

function asPrinted(stage, text) {
  return text.replaceAll(stage.home, "~").replaceAll(stage.project, "~/shop").replaceAll(stage.root, "~")
    .replaceAll(`${REPOSITORY}/evals/node_modules/.bin`, "/usr/local/bin").replaceAll(REPOSITORY, "~/agentgrid")
    .replace(/#token=\S+/, "#token=…").replace(/^[ \u2580-\u259f]{20,}\n/gm, "").replace(/ +$/gm, "").trim();
}

/** A server is left running once it has said where it is. */
async function runLine(stage, line, servers) {
  if (!/^agentgrid web --/.test(line)) {
    const { code, stdout } = await stage.spawn("sh", ["-c", `exec 2>&1; ${line}`]).finished;
    assert.equal(code, Number(/# exits with (\d+)/.exec(line)?.[1] ?? 0), `${line}\n${stdout}`);
    return stdout;
  }
  const log = `${stage.root}/server.log`;
  const { child, finished } = stage.spawn("sh", ["-c", `exec ${line} >${log} 2>&1`]);
  servers.defer(() => (child.kill(), finished));
  return await until("it shows a code", () => /minutes/.test(readText(log) ?? "") && readText(log));
}

const covered = [];

/** `before` readies the stage, `each` follows each command, and `after` looks at what the guide has done. */
function guide(name, { before, each, after, work = WORK, ...options }) {
  covered.push(`${name}.md`);
  golden(
    `the commands of the guide ${name} run`,
    async (stage) => {
      await using stack = new AsyncDisposableStack();
      await makeRepository(stage, PROJECT);
      stage.model.director = (request) => direct(request, work);
      const plan = /```markdown\n([^`]+)/.exec(readText(`${GUIDES}/overnight-run.md`))[1];
      put(stage.project, { "plan.md": plan });
      const made = await before?.(stage, stack);
      const page = readText(`${GUIDES}/${name}.md`);
      const blocks = [];
      for (const block of page.match(BLOCK)) {
        const printed = [];
        for (const [line] of block.matchAll(/(?<=^\$ ).*/gm)) {
          printed.push(`$ ${line}`, asPrinted(stage, await runLine(stage, line, stack)));
          await each?.(line, made);
        }
        blocks.push(`${printed.filter(Boolean).join("\n")}\n`);
      }
      await after(stage, made);
      if (Deno.env.get("RECORD")) {
        Deno.writeTextFileSync(`${GUIDES}/${name}.md`, page.replace(BLOCK, () => blocks.shift()));
      }
    },
    ["claude"],
    options,
  );
}

const written = async (stage) => (await filesOf(stage)).filter((name) => /(?<!cart)\.js$/.test(name));

guide("first-grid", {
  async after(stage) {
    await stage.send("api", "And then?", "--wait");
    assert.match(stage.model.requests.at(-1).history.join(), /What does this project do/);
  },
});

guide("parallel-features", {
  async after(stage) {
    assert.deepEqual(await written(stage), ["login.js", "search.js"]);
    assert.deepEqual(namesIn(`${stage.state}/worktrees`), []);
  },
});

guide("overnight-run", {
  async after(stage) {
    assert.deepEqual(await written(stage), ["csv.js", "dates.js", "export.js"]);
    await stage.json(["dispatch", "stop"]);
  },
});

guide("pull-requests", {
  ...WITH_GH,
  async before(stage, stack) {
    const hosted = stack.use(await hostOn("github"));
    await logIn(stage, hosted);
    await stage.json(["init", "--project"]);
    await stage.json(["trust", "--yes"]);
    await hosted.addIssue({ title: "Add a search box", labels: ["agent"] });
    return { hosted, stage };
  },
  async each(line, { stage }) {
    const isPublished = async () => (await stage.json(["dispatch", "status"])).tasks[0]?.pull_request?.number;
    if (line.endsWith("--detach")) await until("it has a pull request", isPublished, PATIENCE_MS);
  },
  after: async (_, { hosted }) =>
    assert.deepEqual((await hosted.pulls()).map(({ title }) => title), ["Add a search box"]),
});

guide("phone", {
  after: (stage) => assert.match(readText(`${stage.root}/server.log`), /https:\/\/laptop\.example\.net/),
});

guide("more-machines", {
  work: { ...WORK, "Choose a date format": WORK["ISO 8601"] },
  async before(stage, stack) {
    const host = stack.use(await Machine.join(stage, "server.example.net"));
    const own = Object.entries(stage.env).filter(([name]) => /^(PATH$|ANTHROPIC|CLAUDE|DISABLE)/.test(name));
    put(host.home, { ".profile": own.map(([name, value]) => `export ${name}=${shellQuote(value)}\n`).join("") });
    await stage.json(["init", "--project"]);
    await stage.json(["trust", "--yes"]);
  },
  async after(stage) {
    assert.deepEqual(await written(stage), ["csv.js", "dates.js", "export.js"]);
    assert((await stage.json(["dispatch", "report"])).tasks.some(({ pool }) => pool === "build"));
  },
});

guide("lead-agent", {
  after: async (stage) => assert.equal((await stage.json(["status", "--grid", "crew"])).panes.length, 2),
});

guide("trouble", {
  after: async (stage) => assert.equal((await stage.json(["task", "show", "T1"])).task.state, "todo"),
});

assert.deepEqual(covered.sort(), namesIn(GUIDES).sort(), "Each guide has a task here");
