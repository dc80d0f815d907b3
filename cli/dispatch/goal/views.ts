// A plan for people to read.
import type { View } from "../../platform/view.ts";
import { inOrder } from "./overlaps.ts";
import type { Proposal } from "./proposal.ts";

export function presentProposal({ tasks, note }: Proposal): View {
  const indented = (text: string): string => text.replace(/^/gm, "    ");
  return [
    ...inOrder(tasks).flatMap(({ id, title, description, acceptance, depends_on, shares, files }): View => {
      const waits = [...depends_on, ...shares.map((other) => `${other} (same files)`)];
      return [
        "",
        { spans: [{ text: `${id}: `, tone: "quiet" }, { text: title, tone: "busy" }] },
        ...(description ? [indented(description)] : []),
        ...acceptance.map((text) => indented(`- ${text}`)),
        { text: indented(`Files: ${files.join(", ")}`), tone: "quiet" },
        ...(waits.length > 0 ? [{ text: indented(`After: ${waits.join(", ")}`), tone: "quiet" as const }] : []),
      ];
    }),
    ...(tasks.length === 0 ? ["", "The plan has no tasks."] : []),
    ...(note ? ["", `The planner says: ${note}`] : []),
    "",
  ];
}
