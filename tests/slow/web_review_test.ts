import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { declareListener, untilHeard } from "../support/bots.ts";
import { browserTest, openPage } from "../support/browser.ts";
import { script } from "../support/programs.ts";
import { makeRepository, put, start } from "../support/repository.ts";
import { serve } from "../support/web.ts";
import { World } from "../support/world.ts";

browserTest(
  "comments on a diff go to its agent as one prompt; conflicts and races show, and work is merged",
  async () => {
    await using world = new World();
    await makeRepository(world);
    declareListener(world);
    const agents = [];
    for (const name of ["left", "right"]) {
      agents.push(await world.json(["new", "-a", "bot", "-n", name]));
      put(agents.at(-1).worktree, { "both.txt": `${name} one\n${name} two\n` });
    }
    await world.json(["race", "word-race", "--agents", "touch won,false"]);
    await using server = await serve(world);
    await using page = await openPage(world, server);
    script(world, "asker", "agentgrid report needs-input; cat");
    await world.json(["add", "asker"], await world.inside(agents[0].pane));
    await page.shows("Needs you (1)");
    await page.view("changes");
    await page.getByRole("button", { name: /^Races/ }).click();
    await page.shows("winner");
    await page.getByRole("button", { name: /^left/ }).click();
    await page.shows("Conflicts with right in both.txt");
    for (const line of [1, 2]) {
      await page.press(`Comment on line ${line} of both.txt`);
      await page.getByLabel(`Comment on both.txt:${line}`).fill(`word-${line}`);
    }
    await page.press("Send comments (2)");
    await untilHeard(world, agents[0], /both\.txt:1[^]*left one[^]*word-1[^]*both\.txt:2[^]*word-2/);
    assert.equal((await world.json(["queue", "list", "left", "--all"])).prompts.length, 1);
    await page.press("Merge");
    await page.press("Merge unchecked");
    await page.getByRole("heading", { name: "Merged" }).waitFor();
    assert.equal(readText(`${world.project}/both.txt`), "left one\nleft two\n");

    const { id } = await world.json(["new", "-a", "shell", "-n", "bare"]);
    const comments = [{ path: "a", line: 1, isRemoved: false, code: "x", text: "y" }];
    assert.equal((await server.post("_comments", JSON.stringify({ target: id, comments }))).error.code, "not_an_agent");
  },
);

browserTest("the diff follows work whose counts stay the same, and Merge takes only what was shown", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "test -e new" } });
  const { worktree } = await start(world, "a", "--trust");
  put(worktree, { new: "first\n" });
  await using server = await serve(world);
  await using page = await openPage(world, server);
  await page.view("changes");
  await page.shows("+ first");
  put(worktree, { new: "second\n" });
  await page.shows("+ second");

  await page.press("Merge");
  await page.shows("test -e new");
  put(worktree, { new: "third\n" });
  await page.shows("+ third");
  await page.press("Check and merge");
  await page.shows("has changed since that diff");
  assert.equal(readText(`${world.project}/new`), undefined);
  await page.press("Cancel");
  await page.press("Merge");
  await page.press("Check and merge");
  await page.shows("Merged a into main");
  assert.equal(readText(`${world.project}/new`), "third\n");
});
