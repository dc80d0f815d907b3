// Holds each verdict of the preflight to what the real CLI does. It starts an agent for each case, which takes too long
// for CI. Run it when an agent's version changes: sh evals/run.sh evals/preflight
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { applyCase, CASES } from "../../tests/support/preflight_cases.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { until } from "../../tests/support/world.ts";
import { WRITES } from "../models/writes.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

for (const [agent, cases] of Object.entries(CASES)) {
  for (const [title, one] of Object.entries(cases).filter(([, { finds }]) => !finds.startsWith("unknown"))) {
    golden(`${title}, it ${one.finds ? "cannot" : "can"} work alone`, async (stage) => {
      await makeRepository(stage);
      applyCase(stage, one);
      stage.model.answersWithoutTools = one.isHeadless;
      stage.model.director = ({ toolResult }) => toolResult === undefined && WRITES[agent]("made");
      await stage.json(["task", "add", "Write a file"]);
      const flags = [...one.allow ? ["--allow", one.allow] : [], ...one.isHeadless ? ["--headless"] : []];
      const run = ["--no-preflight", "--retries", "0", "--check", "true", "--merge", "--detach"];
      await stage.json(["dispatch", "--agents", `${agent} ${one.args ?? ""}`, ...run, ...flags]);
      const log = await until("it asks, or the run is over", async () => {
        const isOver = (await stage.attempt(["dispatch", "status"])).dispatch.state !== "running";
        const { stdout } = await stage.run(["dispatch", "log"]);
        return (isOver || stdout.includes("needs you")) && stdout;
      }, PATIENCE_MS);
      await stage.attempt(["dispatch", "stop"]);
      const hasWorkedAlone = readText(`${stage.project}/made`) !== undefined && !log.includes("needs you");
      assert.equal(hasWorkedAlone, one.finds === "", log);
    }, [agent]);
  }
}
