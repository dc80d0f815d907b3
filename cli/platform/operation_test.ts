import assert from "node:assert/strict";
import * as z from "zod/mini";
import { described } from "./operation.ts";

Deno.test("one schema can be described as two things, and keeps its checks", () => {
  const short = z.string().check(z.maxLength(2));
  const both = [described(short, "A room"), described(short, "A task")];
  assert.deepEqual(both.map((schema) => z.globalRegistry.get(schema).description), ["A room", "A task"]);
  assert(!both[1].safeParse("long").success);
});
