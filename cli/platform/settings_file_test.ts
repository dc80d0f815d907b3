import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds, scratchFolder } from "../../tests/support/properties.ts";
import { editSettings, fieldsIn, readSettings } from "./settings_file.ts";
import { fieldsInYaml } from "./settings_yaml.ts";

Deno.test("an edit is read back, and the rest of the file stays, however it was saved", () => {
  using folder = scratchFolder();
  const path = `${folder.path}/config.json`;
  const texts = fc.constantFrom(
    "",
    "// mine",
    "\ufeff{} // mine",
    '// mine\r\n{"Sounds": {"Done": "x",},}',
    '{"sounds": null} // mine',
  );
  holds(fc.property(texts, awkwardText, (text, value) => {
    Deno.writeTextFileSync(path, text);
    editSettings(path, [[["sounds", "done"], value], [["agents", "gone"], undefined]]);
    assert.equal(readSettings(path).object("sounds").text("done"), value);
    assert.equal(Deno.readTextFileSync(path).includes("// mine"), text !== "");
  }));
});

Deno.test("any text gives fields, or an error that names the file", () => {
  const piece = fc.constantFrom(...'{}[]:,"\n -&*!|', '"a"', '"__proto__"', "1", "//", "null");
  holds(
    fc.property(fc.array(piece), fc.constantFrom(fieldsIn, fieldsInYaml), (pieces, read) => {
      try {
        read(pieces.join(""), "the.file").text("a");
      } catch (error) {
        assert.match(error.message, /^the\.file/);
      }
    }),
    3000,
  );
});

Deno.test("a key may be spelled in any way, but only in one", () => {
  assert.equal(fieldsIn('{"DefaultAgent": "a"}', "f").text("default_agent"), "a");
  assert.throws(() => fieldsIn('{"a_b": 1,\n"aB": 2}', "f").count("a_b"), /f, line 2: "aB" and "a_b" are the same key/);
  assert.throws(() => fieldsInYaml("a:\n  - 1\n  - b: 2", "f").objects("a"), /f, line 2: "a\[0\]" must be an object/);
});

Deno.test("a file as we write it keeps the limit on nesting, and its errors name their lines", () => {
  const written = (values) => `${JSON.stringify(values, null, 2)}\n`;
  const deep = Array.from({ length: 70 }).reduce((inner) => ({ a: inner }), 1);
  assert.throws(() => fieldsIn(written(deep), "f"), /levels of nesting/);
  assert.throws(() => fieldsIn("[".repeat(100_000) + "]".repeat(100_000), "f"), /levels of nesting/);
  assert.throws(() => fieldsIn(written({ a: 1, b: 2 }), "f").flag("b"), /line 3/);
});
