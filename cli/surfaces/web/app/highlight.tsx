// Highlights code as elements, so that no text of an agent's is ever parsed as HTML.
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight, type LanguageFn } from "lowlight";
import type { ComponentChild } from "preact";

/** Some grammars take quadratic time, on minified code above all. */
const LONGEST = { text: 100_000, line: 2000 };

const lowlight = createLowlight({
  ...{ bash, c, cpp, csharp, css, diff, go, ini, java, javascript, json, kotlin },
  ...{ markdown, php, python, ruby, rust, sql, swift, typescript, xml, yaml },
} as unknown as Record<string, LanguageFn>);
lowlight.registerAlias({ bash: ["shell", "console"] });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** The pieces of each line. `language` is a name or a file's path, and one that is not known gives plain text. */
export function highlightLines(lines: readonly string[], language: string): ComponentChild[][] {
  const name = language.toLowerCase().replace(/.*[./]/s, "");
  const text = lines.join("\n");
  if (!lowlight.registered(name) || text.length > LONGEST.text || lines.some(({ length }) => length > LONGEST.line)) {
    return lines.map((line) => [line]);
  }
  const pieces: ComponentChild[][] = [[]];
  function add(node: Node, kind: string | undefined): void {
    if (node.type === "element") {
      node.children.forEach((child) => add(child, (node.properties.className as string[])[0]));
    }
    if (node.type !== "text") return;
    for (const [at, part] of node.value.split("\n").entries()) {
      if (at > 0) pieces.push([]);
      if (part) pieces.at(-1)?.push(kind ? <span class={kind}>{part}</span> : part);
    }
  }
  for (const node of lowlight.highlight(name, text).children) add(node, undefined);
  return pieces;
}
