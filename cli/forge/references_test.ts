import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { addressOf } from "./address.ts";
import { closedBy, dependenciesIn, inert, withoutClosing } from "./references.ts";

const PAGE = "https://forge.example/acme/project";
const PIECES = [
  "fixes",
  "Closes:",
  " ",
  "\n",
  "#",
  "!",
  "12",
  "@",
  "ann",
  "a/b",
  "GH-",
  "<!--",
  "&num;",
  `${PAGE}/issues/`,
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));

Deno.test("inert text closes nothing, mentions nobody and hides nothing", () => {
  holds(
    fc.property(texts, (text) => {
      const safe = inert(text);
      assert.deepEqual(closedBy(safe), []);
      assert.doesNotMatch(safe, /(^|\W)@\w|#\d|<!--|&num;/);
      assert.equal(inert(safe), safe);
      assert.equal(decodeURIComponent(safe.replaceAll("\u2060", "")), text);
    }),
    2000,
  );
});

Deno.test("inert leaves headings, addresses and code as they are", () => {
  const text = "## Plan\n\n#include <a.h>\nif (!done && a != b) mail(ann@example.com)!";
  assert.equal(inert(text), text);
});

Deno.test("a subject closes no issue", () => {
  holds(fc.property(texts, (text) => assert.deepEqual(closedBy(withoutClosing(text)), [])), 2000);
});

Deno.test("dependenciesIn reads what people write", () => {
  const cases = [
    ["Depends on #1", [1]],
    ["depends on: #1, #2 and #3. See #4", [1, 2, 3]],
    ["**Blocked by** issue #7", [7]],
    ["## Dependencies\r\n\r\n- [ ] #2 the schema\r\n* #3\r\n\r\nUnlike #9", [2, 3]],
    [`Requires ${PAGE}/issues/5 and [this](${PAGE}/pull/6)`, [5, 6]],
    ["Depends on other/project#1, and on https://forge.example/other/project/issues/2", []],
    ["It does not depend on #1. ~~Blocked by #2~~ `depends on #3`\n> depends on #4\n<!-- Depends on #5 -->", []],
    ["```\ndepends on #1\n```\nblocked by #2", [2]],
  ];
  for (const [text, numbers] of cases) assert.deepEqual(dependenciesIn(text, PAGE), numbers, text);
});

Deno.test("addressOf reads every form of a remote's URL", () => {
  const overSsh = { hostname: "forge.example", origin: null, path: "acme/project" };
  for (
    const url of [
      "git@Forge.example:acme/project.git",
      "forge.example:/acme/project",
      "ssh://git@forge.example:22/acme/project.git/",
    ]
  ) {
    assert.deepEqual(addressOf(url), overSsh, url);
  }
  assert.deepEqual(addressOf("https://me:secret@forge.example:8443/git/acme/project.git"), {
    hostname: "forge.example",
    origin: "https://forge.example:8443",
    path: "git/acme/project",
  });
  for (const url of ["/srv/a.git", "../a:b", "file:///srv/a.git", "ext::helper a"]) {
    assert.equal(addressOf(url), undefined, url);
  }
});
