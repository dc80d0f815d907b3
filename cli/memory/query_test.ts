import fc from "fast-check";
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { excerptFinder } from "./excerpt.ts";
import { expressionFor } from "./query.ts";
import { wordsIn } from "./words.ts";

function excerpt(query, text, title = "") {
  using database = new DatabaseSync(":memory:");
  const expression = expressionFor(query);
  return expression && excerptFinder(database, expression)({ line: 1, textLine: 2, title, text });
}

/** What a query highlights in a text. */
function matched(query, text, title) {
  const { snippet, matches = [] } = excerpt(query, text, title) ?? {};
  return matches.map((span) => snippet.slice(...span));
}

for (
  const [query, text, expected] of [
    ["deploying", "We deployed twice", ["deployed"]],
    ["cafe", "Café and cafe\u0301", ["Café", "cafe\u0301"]],
    ["RÉSUMÉ", "my resume", ["resume"]],
    ["strasse lodz αθηνα", "Straße in Łódź, ΑΘΉΝΑ", ["Straße", "Łódź", "ΑΘΉΝΑ"]],
    ["file abc", "ﬁle ＡＢＣ", ["ﬁle", "ＡＢＣ"]],
    ["user id", "call getUserById()", ["User", "Id"]],
    ["user id", "get_user_by_id, getUserIDs", ["user", "id", "UserIDs"]],
    ["getUserById", "get_user_by_id", ["get", "user", "by", "id"]],
    ["getuserbyid", "getUserById", ["getUserById"]],
    ["server", "HTTPServer", ["Server"]],
    ["TypeScript", "typescript, not a script type", ["typescript"]],
    ['"github actions"', "GitHub Actions", ["GitHub", "Actions"]],
    ['"user set"', "getUser, then setName", []],
    ["数据库", "我们的数据库连接池太小", ["数据库"]],
    ["池", "连接池太小", ["池"]],
    ["数据", "据说数量很大", []],
    ["为什么连接会超时？", "连接经常超时。", ["连接", "超时"]],
    ["redis 缓存", "使用Redis作为缓存", ["Redis", "缓存"]],
    ["データベース", "本番のﾃﾞｰﾀﾍﾞｰｽに接続", ["ﾃﾞｰﾀﾍﾞｰｽ"]],
    ["かき", "かぎ", []],
    ["배포", "배포는 금요일", ["배포"]],
    ["किताब", "कुतुब किताब", ["किताब"]],
    ["What is the cache's size?", "the size is small", ["size"]],
    ["to be", "to be", ["to", "be"]],
    ["cats NOT dogs", "dogs", ["dogs"]],
    ["-cats heading:dogs* ^(owls", "cats dogs owls", ["cats", "dogs", "owls"]],
    ["cat*", "catalogue", []],
    ['"blue green"', "green blue", []],
    ["“blue green” deploy", "a deploy", []],
    ['"blue green" deploy', "Blue-green\ndeploys", ["Blue", "green", "deploys"]],
    ['"green blue', "blue green", ["blue", "green"]],
  ]
) Deno.test(`${query} in ${JSON.stringify(text)}`, () => assert.deepEqual(matched(query, text), expected));

const SYNTAX = ["AND ", "OR ", "NOT ", "NEAR(", '"', "“", "*", "^", "+", "body:", "getUser", "が", "\u0301", "\0", "¦"];
const anyText = fc.oneof(
  awkwardText,
  fc.string({ unit: fc.constantFrom(...SYNTAX) }),
  fc.string({ unit: "binary", maxLength: 40 }),
  fc.string({ unit: "grapheme", maxLength: 300, size: "max" }),
);

Deno.test("any text is a valid query, and finds itself if it has a word", () => {
  holds(fc.property(anyText, (text) => assert.equal(matched(text, text).length > 0, wordsIn(text).length > 0)), 1000);
});

Deno.test("a snippet is one short line, with its matches in order", () => {
  holds(fc.property(anyText, anyText, anyText, (before, after, title) => {
    const { snippet, matches } = excerpt("needle", `${before} needle ${after}`, title);
    assert(snippet.length <= 202 && snippet.isWellFormed() && !snippet.includes("\n"));
    assert.deepEqual(matches.map((span) => snippet.slice(...span)), ["needle"]);
  }));
});

Deno.test("an accent elsewhere in a text changes none of its words", () => {
  holds(fc.property(fc.string(), (text) => assert.deepEqual(wordsIn(`${text} é`).slice(0, -1), wordsIn(text))));
});

Deno.test("the line is the one with the most of the query, or else the heading's", () => {
  assert.equal(excerpt("roll back", "back back\n\nwe roll back\nroll").line, 4);
  assert.deepEqual(excerpt("rollback", "\nUse the tag.", "Rollback"), {
    line: 1,
    snippet: "Rollback: Use the tag.",
    matches: [[0, 8]],
  });
});

Deno.test("a query of the greatest length works, and a longer one is refused", () => {
  const words = Array.from({ length: 2500 }, (_, index) => (index + 1296).toString(36)).join(" ");
  assert.deepEqual(matched(words, "2a0"), ["2a0"]);
  assert.deepEqual(matched(`"${words.slice(0, 9990)}"`, "2a0"), []);
  assert.deepEqual(matched(words.slice(0, 6000).replace(/\w+/g, '"$&"'), "2a0"), []);
  assert.throws(() => expressionFor(`${words}  `), /longer than 10000/);
});
