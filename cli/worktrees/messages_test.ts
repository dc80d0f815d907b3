import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { messageFor, purposeIn } from "./messages.ts";

const CHANGES = [{ path: "src/app.ts", oldMode: "100644", mode: "100644" }];
const wordsOf = (text) => text.split(/\s+/).filter(Boolean).join(" ");

Deno.test("a prompt gives the same purpose however it was saved", () => {
  assert.equal(purposeIn("\ufeff\r\n# Add a login\r\npage\r\n \r\nDetails"), "Add a login page");
});

Deno.test("a long first line is split after its first sentence", () => {
  const rest = "It should also remember the user, e.g. for thirty days.";
  assert.equal(
    messageFor(`Add a login page to the shop. ${rest}`, CHANGES),
    `Add a login page to the shop.\n\n${rest}`,
  );
});

Deno.test("a message has every word of its purpose, under a subject that stands alone", () => {
  const piece = fc.constantFrom("word ", "Word ", "end. ", "é? ", "\n", "\r\n", "\n\n", "# ", "x".repeat(90), "🙂");
  holds(fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
    const purpose = purposeIn(pieces.join(""));
    const message = messageFor(purpose, CHANGES);
    assert(wordsOf(message).includes(wordsOf(purpose ?? "")), message);
    assert.match(message, /^[^\n]{1,200}(\n\n|$)/);
  }));
});
