import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { fieldsIn } from "./settings_file.ts";
import { fieldsInYaml } from "./settings_yaml.ts";

Deno.test("every kind of line end reads the same", () => {
  for (const end of ["\n", "\r\n", "\r"]) {
    assert.deepEqual(fieldsInYaml("a: 1\nb: |\n  x\n  y\n".replaceAll("\n", end), "f").values, { a: 1, b: "x\ny\n" });
  }
});

Deno.test("a pasted code fence or no-break space is named as the cause, in YAML and in JSON", () => {
  assert.throws(() => fieldsInYaml("```yaml\na: 1\n```", "f"), /Take out the ```/);
  assert.throws(() => fieldsIn("```json\n{}\n```", "f"), /Take out the ```/);
  assert.throws(() => fieldsInYaml("a: 1\nb:\u00a02\nc: 3", "f"), /line 2. That line has a no-break space/);
  assert.throws(() => fieldsIn('{\n"a":\u00a01}', "f"), /line 2. That line has a no-break space/);
});

Deno.test("a key that is given twice is named, at any depth", () => {
  assert.throws(() => fieldsInYaml("a:\n  - b: 1\n    'b': 2", "f"), /"b" is given twice on line 3/);
  assert.deepEqual(fieldsInYaml("a: {b: 1}\nb: {b: 2}", "f").values, { a: { b: 1 }, b: { b: 2 } });
});

Deno.test("any text gives fields, or an error that names the file", () => {
  const piece = fc.oneof(
    awkwardText,
    fc.constantFrom("a: ", "\n", "  ", "- ", "&x ", "*x", "<<: ", "? ", "---", "!!set "),
  );
  holds(
    fc.property(fc.array(piece), (pieces) => {
      try {
        fieldsInYaml(pieces.join(""), "mine.yaml");
      } catch (error) {
        assert.equal(error.code, "bad_file");
        assert.equal(error.message.slice(0, 9), "mine.yaml");
      }
    }),
    1000,
  );
});
