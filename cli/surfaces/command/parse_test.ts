import fc from "fast-check";
import assert from "node:assert/strict";
import * as z from "zod/mini";
import { awkwardText, holds } from "../../../tests/support/properties.ts";
import { parseInput } from "./parse.ts";

const optional = z.optional(z.string());
const sending = {
  input: z.object({
    target: z.string(),
    message: optional,
    request_id: optional,
    no_queue: z.optional(z.boolean()),
    lines: z.optional(z.int()),
  }),
  commandLine: { arguments: ["target"], text: "message", shortFlags: { n: "lines" } },
};
const launching = {
  input: z.object({ size: z.string(), args: z.optional(z.array(z.string())) }),
  commandLine: { arguments: ["size"], passthrough: "args" },
};
const word = fc.oneof(
  awkwardText,
  fc.constantFrom(
    "--json",
    "--help",
    "--help-all",
    "-H",
    "-n",
    "5",
    "--",
    "--no-queue",
    "--request-id",
    "--x=y",
    "--constructor",
  ),
);

function parse(operation, ...words) {
  return Promise.try(() => JSON.parse(JSON.stringify(parseInput(operation, words, "test"))));
}

Deno.test("flags may come anywhere, and the remaining words are the text", async () => {
  assert.deepEqual(
    await parse(sending, "--no-queue", "2", "fix", "-n", "5", "it", "--request-id=a=b", "--timeout", "1.5"),
    {
      target: "2",
      message: "fix it",
      no_queue: true,
      lines: 5,
      request_id: "a=b",
      timeout: 1.5,
    },
  );
});

Deno.test("after --, every word is text or is passed on as it stands", () =>
  holds(fc.asyncProperty(fc.array(word, { minLength: 1 }), async (words) => {
    assert.deepEqual(await parse(sending, "1", "--", ...words), { target: "1", message: words.join(" ") });
    assert.deepEqual(await parse(launching, "2x2", "--", ...words), { size: "2x2", args: words });
  })));

Deno.test("a flag's value arrives as it stands, in either spelling", () =>
  holds(fc.asyncProperty(awkwardText.filter((text) => /^[^-]/.test(text)), async (value) => {
    assert.equal((await parse(sending, "1", "--request-id", value)).request_id, value);
    assert.equal((await parse(sending, "1", `--request-id=${value}`)).request_id, value);
  })));

Deno.test("any words give an input or a one-line usage error", () =>
  holds(
    fc.asyncProperty(fc.array(word, { maxLength: 5 }), (words) =>
      parse(sending, ...words).then((input) =>
        assert.equal(typeof input, "object"), (error) => {
        assert.equal(error.exitCode, 2);
        assert.match(error.message, /^\S/);
        assert.doesNotMatch(error.message, /USAGE/);
      })),
  ));

Deno.test("a word too many, or an unknown flag, is named", async () => {
  await assert.rejects(parse(launching, "2x2", "stray"), /stray/);
  await assert.rejects(parse(sending, "1", "--no-qeue"), /--no-qeue/);
});
