import assert from "node:assert/strict";
import { blocksFor, titleFrom, withBlocks } from "./description.ts";

const FIRST = { account: "It adds a login.", check: "It passed on one." };
const SECOND = { account: "It adds $& a logout.", check: "It passed on two." };
const shown = (body) => body.replace(/<!--.*?-->/g, " ").replace(/\s+/g, " ").trim();

Deno.test("an update replaces agentgrid's blocks, and nothing around them", () => {
  const body = `Above\r\n${withBlocks("", FIRST).replaceAll("\n", "\r\n")}\r\nBelow`;
  assert.equal(withBlocks(body, FIRST), body);
  assert.equal(shown(withBlocks(body, SECOND)), "Above It adds $& a logout. It passed on two. Below");
});

Deno.test("a block that a person has edited stays, and what is new follows it", () => {
  const edited = withBlocks("", FIRST).replace("a login", "my login");
  assert.equal(withBlocks(edited, FIRST), edited);
  const updated = withBlocks(edited, SECOND);
  assert.equal(shown(updated), "It adds my login. It adds $& a logout. It passed on two.");
  assert.equal(shown(withBlocks(updated, FIRST)), "It adds my login. It adds a login. It passed on one.");
});

Deno.test("a description that has lost a mark, or all of them, loses nothing else", () => {
  assert.equal(shown(withBlocks("All mine", FIRST)), "All mine It adds a login. It passed on one.");
  const broken = withBlocks("", FIRST).replace("<!-- /agentgrid:account -->", "Mine");
  assert.match(shown(withBlocks(withBlocks(broken, SECOND), FIRST)), /^It adds a login\. Mine /);
});

Deno.test("a description fits a forge whatever its parts hold, closes each issue, and shows no credential", async () => {
  const what = `The key is ghp_${"a1".repeat(18)}.\n${"\n@a".repeat(5000)}`;
  const parts = Array.from({ length: 200 }, (_, at) => ({ title: "t".repeat(500), why: what, what, issue: at + 1 }));
  const files = Array.from(
    { length: 500 },
    () => ({ path: "`".repeat(20) + "p".repeat(500), added: "1", deleted: "0" }),
  );
  const body = withBlocks("", await blocksFor({ parts, files, alsoCloses: [], check: null }));
  assert(body.length < 50_000);
  assert.equal(body.match(/^Closes #\d+$/gm).length, 200);
  assert.doesNotMatch(body, /ghp_/);
  assert((await titleFrom("@a ".repeat(500))).length <= 200);
});
