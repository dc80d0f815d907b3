import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { AgentgridError } from "../platform/errors.ts";
import { readArtifacts } from "./artifacts.ts";
import { actionsIn } from "./replies.ts";
import { decide, dueIn } from "./rules.ts";
import { apply, replay } from "./state.ts";

const NAMES = ["a", "b", "c", "d"];
const agent = fc.constantFrom(...NAMES, "stranger");
const action = fc.oneof(
  {
    weight: 30,
    arbitrary: fc.record({ type: fc.constant("post"), agent, next: fc.option(agent, { nil: undefined, freq: 2 }) }),
  },
  {
    weight: 15,
    arbitrary: fc.record({
      type: fc.constantFrom("join", "leave", "ask", "resume", "resume", "answer", "skip"),
      agent,
    }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("close"), agent, finalizes: fc.boolean() }) },
).map((drawn) => ({
  content: "words",
  artifacts: [],
  question: "?",
  answer: "!",
  resolution: "!",
  reason: "-",
  ...drawn,
}));

function check(before, event, after) {
  const present = after.participants.filter((name) => !after.absent.includes(name));
  assert.notEqual(before.status, "closed", "nothing follows the end");
  if (event.type === "message" || event.type === "skipped") {
    assert.equal(before.status, "active");
    assert.deepEqual(before.speaker, event.agent_id);
  }
  if (event.type === "message") assert(before.round <= (before.max_rounds ?? Infinity));
  if (event.type === "message" && !event.next_speaker) {
    assert.equal(after.speaker, present[(present.indexOf(event.agent_id) + 1) % present.length]);
  }
  if (event.type === "message" && present.length > 1) assert.notEqual(after.speaker, event.agent_id);
  if (before.status === "paused" && after.status === "active") assert.equal(event.agent_id, before.request.agent_id);
  if (after.status !== "closed") {
    assert(present.length === 0 ? after.speaker === null : present.includes(after.speaker));
  }
  assert.equal(after.messages - before.messages, Number(event.type === "message"));
}

Deno.test("the rules hold over any sequence of actions, and replay gives the same state", () => {
  const terms = fc.record({
    participants: fc.subarray(NAMES, { minLength: 2 }),
    max_rounds: fc.option(fc.integer({ min: 1, max: 4 })),
    turn_timeout_s: fc.option(fc.constant(1)),
  });
  const seen = new Set();
  const steps = fc.array(fc.tuple(action, fc.nat(400)), { maxLength: 80, size: "max" });
  holds(
    fc.property(terms, steps, (terms, steps) => {
      const events = [{ type: "opened", topic: "t", ...terms, at: 0 }];
      let [state, now] = [replay(events), 0];
      const record = (event) => {
        events.push({ ...event, at: now });
        const after = apply(state, events.at(-1));
        check(state, event, after);
        seen.add(event.type);
        state = after;
      };
      for (const [action, pause] of steps) {
        now += pause;
        for (let due; (due = dueIn(state, now));) record(due);
        try {
          const event = decide(state, action);
          if (event) record(event);
        } catch (error) {
          if (!(error instanceof AgentgridError)) throw error;
          const isOwnTurn = action.type === "post" && !action.next && state.status === "active" &&
            state.speaker === action.agent;
          assert(!isOwnTurn, error.message);
        }
      }
      assert.deepEqual(replay(JSON.parse(JSON.stringify(events))), state);
    }),
    500,
  );
  assert.equal(seen.size, 8, "every kind of event was reached");
});

Deno.test("a bad artifact is named by its field", () => {
  const task = { id: "a", title: "A" };
  const faults = [
    [{ type: "plan" }, "artifacts[0].type must be one of"],
    [{ type: "feature_list", features: [{ title: "x" }, {}] }, "artifacts[0].features[1].title is missing"],
    [{ type: "feature_list", features: [] }, "artifacts[0].features must have 1"],
    [
      { type: "task_breakdown", tasks: [{ ...task, depends_on: [{}] }] },
      "artifacts[0].tasks[0].depends_on[0] must be text",
    ],
    [{ type: "task_breakdown", tasks: [{ ...task, dependsOn: [] }] }, "artifacts[0].tasks[0].dependsOn is not a field"],
    [{ type: "task_breakdown", tasks: [task, task] }, "artifacts[0].tasks[1].id is that of"],
    [{ type: "decision_record", title: "x", decision: " " }, "artifacts[0].decision is empty"],
    ["{", "artifacts[0] is not JSON"],
  ];
  for (const [artifact, start] of faults) {
    assert.throws(() => readArtifacts([artifact]), ({ message }) => message.startsWith(start), start);
  }
  const loose = '[{"type":"task_breakdown","tasks":[{"id":2,"title":"B","depends_on":[1],"description":null}]}]';
  assert.deepEqual(readArtifacts([loose]), [{
    type: "task_breakdown",
    tasks: [{ id: "2", title: "B", depends_on: ["1"] }],
  }]);
});

Deno.test("any value is an artifact or is refused, and text with no such block is relayed whole", () => {
  const typed = fc.record({
    type: fc.constantFrom("feature_list", "task_breakdown", "decision_record"),
    tasks: fc.jsonValue(),
  });
  holds(fc.property(fc.oneof(fc.jsonValue(), typed), fc.string(), (value, text) => {
    try {
      readArtifacts([value]);
    } catch (error) {
      assert.equal(error.code, "bad_artifact");
    }
    const reply = `${text}\n\`\`\`json\n{"type":"other"}\n\`\`\``;
    assert.deepEqual(actionsIn(reply, "a").map(({ content }) => content), [reply.trim()]);
  }));
});

Deno.test("a reply's blocks carry artifacts and questions, whatever its line ends", () => {
  const block = (value) => `\`\`\`JSON\r\n${JSON.stringify(value)}\r\n\`\`\`\r\n`;
  const [decision, question] = [{ type: "decision_record", title: "t", decision: "d" }, {
    type: "human_request",
    question: "Why?",
  }];
  const [post, ask] = actionsIn(`Words\r\n\`\`\`sh\r\nls\r\n\`\`\`\r\n${block(decision)}${block(question)}`, "a");
  assert.equal(post.content, "Words\r\n```sh\r\nls\r\n```");
  assert.deepEqual(post.artifacts, [decision]);
  assert.equal(ask.question, "Why?");
  assert.deepEqual(actionsIn(block(question), "a").map(({ type }) => type), ["ask"]);
});
