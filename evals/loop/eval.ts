// `npm run eval`
import { parseArgs } from "node:util";
import { fraction, score, scored, total } from "./scores.ts";
import { main, print, repeatsOf, ROOT, saveResult } from "./script.ts";

await main("Usage: npm run eval -- [--repeat N] [--filter TEXT] [FILE...]", async () => {
  const { values, positionals: files } = parseArgs({
    args: Deno.args,
    options: { repeat: { type: "string" }, filter: { type: "string" } },
    allowPositionals: true,
  });
  const repeat = repeatsOf(values.repeat);
  const scores = await score(ROOT, { repeat, filter: values.filter, files });
  const saved = saveResult("scores.json", `${JSON.stringify(scores, null, 2)}\n`);

  const tasks = scored(scores);
  // After a single run, Deno has just listed every task.
  const shown = tasks.filter(([, { passed, runs }]) => repeat > 1 || passed < runs);
  for (const [name, task] of shown) print(`${fraction(task).padStart(5)}  ${name}`);
  const sum = total(tasks.map(([, task]) => task));
  print(`Score: ${fraction(sum)}, over ${tasks.length} task${tasks.length === 1 ? "" : "s"}. It is saved in ${saved}.`);
  return Number(sum.passed < sum.runs || scores.broken_runs > 0);
});
