// OpenSpec's tasks.md: numbered headings, in order.
import type { Line } from "../checklist_lines.ts";
import type { Warnings } from "../source.ts";
import { groupsByHeading, linkStated, NUMBERED, readOutline, titleOf, withChecksFolded } from "./markdown.ts";
import { chain, type Plan } from "./plan.ts";

export function readOpenSpec(lines: readonly Line[], warnings: Warnings): Plan {
  const outline = readOutline(lines, NUMBERED, warnings);
  const layers = withChecksFolded(groupsByHeading(outline, warnings).map((group) => [group]));
  const groups = layers.flat();
  chain(layers);
  linkStated(groups, NUMBERED, warnings);
  return { format: "openspec", title: titleOf(outline), groups };
}
