// An agent that may run anything, inside the sandbox.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { adapterNamed } from "../../cli/agents/registry.ts";
import { attachSession } from "../../cli/sessions/attach.ts";
import { openHeadless } from "../../cli/sessions/headless_session.ts";
import { assertReachedNothing, reachScript } from "../../tests/support/reach.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { contextIn, startAllowed } from "../../tests/support/sessions.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

golden("in the sandbox it can be cancelled, and is confined again when it resumes", async (stage, agent) => {
  await makeRepository(stage, { "reach.sh": reachScript(stage) });
  using context = contextIn(stage, AbortSignal.timeout(2 * PATIENCE_MS));
  const first = { prompt: "[hold] word-first", requestId: "first" };
  const { session, worktree } = await startAllowed(context, agent, "all", first);
  await stage.untilModelGets("word-first");
  await stage.wait("subject", "--until", "running");
  await session.cancel();
  assert.deepEqual(await session.turn("first").outcome(), { kind: "cancelled", isClosed: false });
  await session.close();

  stage.model.director = ({ toolResult }) => toolResult === undefined && { shell: "sh reach.sh >reached" };
  const outcome = await (await session.prompt("word-second", "second")).outcome();
  assert.equal(outcome.kind, "done", JSON.stringify(outcome));
  // Gemini CLI takes back a cancelled turn, and so has nothing to resume.
  assert.equal(stage.model.requests.at(-1).history.join().includes("word-first"), agent !== "gemini");
  assertReachedNothing(stage, readText(`${worktree}/reached`));
  assert((await stage.json(["usage"])).agents[0].output_tokens > 0);
});

golden("headless in the sandbox, it goes on with its conversation", async (stage, agent) => {
  await makeRepository(stage, { "reach.sh": reachScript(stage) });
  const { worktree: cwd } = await stage.json(["new", "-a", "true"]);
  using context = contextIn(stage, AbortSignal.timeout(2 * PATIENCE_MS));
  const settings = { systemPrompt: "", permissionMode: "default", allowedTools: [], disallowedTools: [] };
  const opened = openHeadless(context, { ...settings, adapter: adapterNamed(agent), cwd, allow: "all" });
  assert.deepEqual(await (await opened.prompt("word-first", "first")).outcome(), {
    kind: "done",
    reply: "ECHO: word-first",
  });

  const session = await attachSession(context, opened.id);
  await (await session.prompt("[run sh reach.sh >reached]", "second")).outcome();
  assert.match(stage.model.requests.at(-1).history.join(), /word-first/);
  assertReachedNothing(stage, readText(`${cwd}/reached`));
});
