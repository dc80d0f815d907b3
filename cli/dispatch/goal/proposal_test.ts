import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../tests/support/properties.ts";
import { inOrder } from "./overlaps.ts";
import { comparePrompt, planPrompt } from "./prompts.ts";
import { comparisonOf, InvalidProposal, objectIn, proposalOf } from "./proposal.ts";

const task = (more) => ({
  id: "a",
  title: "A",
  description: "",
  acceptance: ["It works"],
  depends_on: [],
  files: ["a"],
  ...more,
});

Deno.test("a plan is found in a reply, however it is wrapped", () => {
  const plan = { tasks: [task({ description: "Print ```{x}```" })], note: "" };
  const [line, pretty] = [JSON.stringify(plan), JSON.stringify(plan, null, 2)];
  for (
    const reply of [
      line,
      `Here: ${line} Enjoy.`,
      `I read {a, b}.\n${pretty}\nDone.`,
      `\`\`\`js\n{ old: 1 }\n\`\`\`\nSo:\n\`\`\`json\n${pretty}\n\`\`\`\nMind {this}.`.replaceAll("\n", "\r\n"),
    ]
  ) assert.deepEqual(proposalOf(objectIn(reply)), plan, reply);
});

Deno.test("an invalid plan is told what is wrong with it", () => {
  const cases = [
    [[task({ id: "" })], /Task number 1 has no "id"/],
    [[task(), task()], /2 tasks have the id "a"/],
    [[task({ title: " " })], /needs a "title"/],
    [[task({ acceptance: [] })], /no criteria/],
    [[task({ acceptance: [{ given: "x" }] })], /something other than text in "acceptance"/],
    [[task({ files: [] })], /paths in "files"/],
    [[task({ files: ["../x"] })], /no path from the top/],
    [[task({ files: ["/etc/x"] })], /no path from the top/],
    [[task({ dependsOn: ["b"] })], /the key "dependsOn"/],
    [[task({ depends_on: ["b"] }), task({ id: "b", depends_on: ["a"] })], /cycle: a → b → a/],
    [Array.from({ length: 51 }, (_, id) => task({ id })), /51 tasks, and 50 at most/],
  ];
  for (const [tasks, message] of cases) assert.throws(() => proposalOf({ tasks }), { message });
});

Deno.test("a planner that repeats its prompt has neither planned nor found the goal met", () => {
  const rules = { project: {} };
  const outcome = { tasks: [], dropped: [], diff: { list: [], shown: "" }, rules, mayAdd: true };
  assert.throws(() => objectIn(planPrompt("Tea", { rules, others: [] })), InvalidProposal);
  assert.throws(() => objectIn(comparePrompt("Tea", outcome)), InvalidProposal);
});

Deno.test("any value is a plan, or is refused with a reason", () => {
  const keys = fc.constantFrom(...Object.keys(task()));
  const tasks = fc.array(fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 })).map(task), { maxLength: 3 });
  holds(fc.property(fc.oneof(fc.json(), fc.string(), tasks.map((tasks) => JSON.stringify({ tasks }))), (reply) => {
    for (const read of [proposalOf, (value) => comparisonOf({ met: false, unmet: "x", ...value }, [])]) {
      try {
        inOrder(read(objectIn(reply)).tasks);
      } catch (error) {
        assert(error instanceof InvalidProposal && error.message, error);
      }
    }
  }));
});

Deno.test("files overlap as folders and patterns do, and not by a common start of their names", () => {
  const overlap = (a, b) => inOrder([task({ files: [a] }), task({ id: "b", files: [b] })])[1].shares.length > 0;
  for (
    const pair of [["a", "A"], ["src", "src/a"], ["src/a", "src/"], [".", "x"], ["src/*.js", "src/a.js"], [
      "**/x",
      "y/x",
    ]]
  ) {
    assert(overlap(...pair), String(pair));
  }
  for (const pair of [["src/a", "src/ab"], ["a.js", "a.json"], ["src/*", "test/*"], ["[id].js", "[key].js"]]) {
    assert(!overlap(...pair), String(pair));
  }
});

Deno.test("of two tasks that share a file one always waits for the other, and only for earlier ones", () => {
  const graph = fc.array(fc.tuple(fc.subarray([..."wxyz"]), fc.array(fc.nat(7), { maxLength: 2 })), { maxLength: 8 });
  holds(fc.property(graph, (nodes) => {
    const tasks = nodes.map(([files, needs], at) =>
      task({ id: `${at}`, files, depends_on: needs.filter((other) => other > at && other < nodes.length).map(String) })
    );
    const earlier = new Map();
    for (const { id, depends_on, shares, files } of inOrder(tasks)) {
      const awaited = new Set([...depends_on, ...shares].flatMap((other) => [other, ...earlier.get(other)]));
      for (const other of earlier.keys()) {
        if (tasks[other].files.some((file) => files.includes(file))) assert(awaited.has(other));
      }
      earlier.set(id, awaited);
    }
    assert.equal(earlier.size, tasks.length);
  }));
});
