import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { parseSettings } from "./settings_json.ts";

Deno.test("a BOM, CRLF, comments and a trailing comma change nothing", () => {
  holds(fc.property(fc.array(fc.oneof(awkwardText, fc.integer(), fc.boolean())), (values) => {
    const saved = `\ufeff// mine\r\n{\r\n\r\n  "values": /* all */ ${JSON.stringify(values)},\r\n}\r\n`;
    assert.deepEqual(parseSettings(saved, "config.json").values, values);
  }));
});

Deno.test("a mistake is named with its file and line", () => {
  assert.throws(() => parseSettings('{\n"a": 1\n"b": 2}', "config.json"), /config\.json .*comma expected on line 3/);
});

Deno.test("plain JSON gives what JSON.parse gives", () => {
  holds(fc.property(fc.json({ maxDepth: 6 }), (text) => {
    assert.equal(JSON.stringify(parseSettings(text, "config.json")), JSON.stringify(JSON.parse(text)));
  }));
});

Deno.test("a key that every object inherits is a key like any other", () => {
  const text = '{"__proto__":{"a":1},"constructor":2}';
  assert.equal(JSON.stringify(parseSettings(text, "config.json")), text);
});

Deno.test("a key is refused when its object has it already, even after another object", () => {
  const text = '{"a": null,\n"b": {"a": 1},\n"a": 2}';
  assert.throws(() => parseSettings(text, "config.json"), /the key "a" is given twice on line 3/);
});
