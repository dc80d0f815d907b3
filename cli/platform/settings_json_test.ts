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
