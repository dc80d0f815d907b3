// What happens on a pull request goes back to the conversation that did the work.
import assert from "node:assert/strict";
import { hostOn, logIn, WITH_GH } from "../../tests/support/forges.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { WRITES } from "../models/writes.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

golden(
  "a failing check and a review comment reach the same conversation, once",
  async (stage, agent) => {
    await using hosted = await hostOn("github");
    await makeRepository(stage);
    await logIn(stage, hosted);
    await stage.json(["task", "add", "Write the quokka file"]);
    stage.model.director = ({ prompt, toolResult }) =>
      toolResult === undefined
        ? WRITES[agent](prompt.includes("has failed") ? "fix" : "quokka")
        : { words: ["Wrote it, numbat."] };
    const timeout = ["--timeout", String(PATIENCE_MS / 500)];
    await stage.json(["dispatch", "--agents", agent, "--allow", "edits", "--pr", "--ci-limit", "1s", ...timeout]);
    assert.deepEqual((await stage.json(["status"])).panes, [], "no agent waits for the request");

    const [pull] = await hosted.pulls();
    await hosted.setStatus(pull.head, "failure", { log: "expected a wombat" });
    await hosted.comment(pull.number, "Please add a dingo");
    await stage.json(["dispatch", "resume", ...timeout]);
    await stage.json(["dispatch", "resume", ...timeout]);

    assert.equal(await hosted.fileAt(pull.branch, "fix"), "made\n");
    for (const text of ["expected a wombat", "Please add a dingo"]) stage.assertArrivedOnce(text);
    const fixing = stage.model.bodies.map((body) => JSON.stringify(body)).find((body) =>
      body.includes("expected a wombat")
    );
    assert.match(fixing, /Wrote it, numbat/, "the conversation has the reply of the first turn");
  },
  ["claude"],
  WITH_GH,
);
