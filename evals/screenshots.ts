// Makes the web app's pictures in docs/, with real agents and a scripted model: `sh evals/run.sh run -A evals/screenshots.ts`
import { openPage } from "../tests/support/browser.ts";
import { makeRepository, put } from "../tests/support/repository.ts";
import { serve } from "../tests/support/web.ts";
import { REPOSITORY } from "../tests/support/world.ts";
import { WRITES } from "./models/writes.ts";
import { Stage } from "./support/stage.ts";

const PLAN = {
  "Add a CSV writer": [],
  "Add the export route": ["T1"],
  "Stream large tables": ["T1"],
  "Add a download button": ["T2"],
  "Describe the export": ["T3", "T4"],
  "Choose a date format": [],
};
const BEFORE = 'export const toCsv = (rows: string[][]) =>\n  rows.map((row) => row.join(",")).join("\\n");\n';
const AFTER = BEFORE.replace("row.join", "row.map(quote).join");
const QUOTE = `/** Quotes a field that would otherwise be split. */
export function quote(field: string): string {
  if (!/[",]/.test(field)) return field;
  return '"' + field.replaceAll('"', '""') + '"';
}
`;
const REPLY = 'A field with a **comma** was split in two. `toCsv` now quotes each field:\n\n```csv\n"Smith, J",42\n```';

await using stage = new Stage();
await makeRepository(stage, { "csv.ts": BEFORE });
await using server = await serve(stage);
await using page = await openPage(stage, server, { viewport: { width: 1280, height: 760 } });
page.setDefaultTimeout(120_000);
const save = (name) => page.screenshot({ path: `${REPOSITORY}/docs/${name}.png` });

const { id, worktree } = await stage.json(["new", "-a", "claude --permission-mode acceptEdits", "-n", "fix-quoting"]);
const file_path = `${worktree}/csv.ts`;
const steps = [
  { tool: "Read", input: { file_path } },
  { tool: "Edit", input: { file_path, old_string: BEFORE, new_string: AFTER } },
  { words: [REPLY] },
  { shell: "npm test -- csv", needsApproval: true },
];
stage.model.director = () => steps.shift();
await stage.send(id, "Names with a comma break the export. Please fix that.", "--wait");
await stage.send(id, "Good. Now run the tests.", "--wait");
await page.visit(`agent/${id}`);
await page.locator("fieldset:enabled").waitFor();
await save("web-conversation");

put(worktree, {
  "quote.ts": QUOTE,
  "csv_test.ts": 'import { toCsv } from "./csv.ts";\n\nconsole.assert(toCsv([["a,b"]]) === \'"a,b"\');\n',
  "package-lock.json": "{}\n",
});
await page.visit(`changes/${id}`);
await page.press("Side by side");
await page.getByLabel("Viewed csv_test.ts").check();
await page.press("Comment on line 3 of quote.ts");
await page.getByRole("textbox", { name: "Comment on quote.ts:3" }).fill("A field with a line break needs quotes too.");
await page.shows("Saved, not sent");
await save("web-review");

put((await stage.json(["new", "-a", "codex", "-n", "dark-mode"])).worktree, {
  "theme.css": ":root { color-scheme: dark; }\n",
});
for (const [title, after] of Object.entries(PLAN)) {
  await stage.json(["task", "add", title, ...after.flatMap((task) => ["--after", task])]);
}
stage.model.director = ({ prompt, toolResult }) => {
  const task = /Your task is (T\d+)/.exec(prompt)?.[1];
  if (!task || task === "T6") return { words: ["Should dates be ISO 8601, or follow the user's locale?"] };
  if (task === "T3" || task === "T4") return stage.model.held("Done.");
  return toolResult === undefined ? WRITES.claude(`${task}.ts`) : { words: ["Done."] };
};
const flags = ["--agents", "claude", "--parallel", "3", "--allow", "edits", "--check", "true", "--merge", "--detach"];
const { dispatch } = await stage.json(["dispatch", ...flags]);
await page.visit(`runs/${dispatch.id}`);
await page.getByRole("link", { name: "T4 Add a download button under way" }).waitFor();
await page.getByRole("article", { name: "Task T6" }).waitFor();
await save("web-run");
await page.visit("inbox");
await page.getByRole("region", { name: "Runs" }).waitFor();
await page.locator("fieldset:enabled").waitFor();
await save("web");
await stage.json(["dispatch", "stop"]);
