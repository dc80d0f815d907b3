// A plan for people to read.
import { wrapped } from "../../platform/text_width.ts";
import type { Tone, View } from "../../platform/view.ts";
import { inOrder } from "./overlaps.ts";
import type { Proposal } from "./proposal.ts";

const WIDTH = 80;

function paragraph(lead: string, text: string, tone: Tone = "plain"): View {
  const lines = text ? wrapped(text, WIDTH - lead.length - 1) : [];
  return lines.map((line, at) => ({ text: (at === 0 ? lead : " ".repeat(lead.length)) + line, tone }));
}

export function presentProposal({ tasks, note }: Proposal): View {
  return [
    ...inOrder(tasks).flatMap(({ id, title, description, acceptance, depends_on, shares, files }): View => [
      "",
      { spans: [{ text: `${id}: `, tone: "quiet" }, { text: title, tone: "busy" }] },
      ...paragraph("    ", description),
      ...acceptance.flatMap((text) => paragraph("    - ", text)),
      ...paragraph("    Files: ", files.join(", "), "quiet"),
      ...paragraph(
        "    After: ",
        [...depends_on, ...shares.map((other) => `${other} (same files)`)].join(", "),
        "quiet",
      ),
    ]),
    ...(tasks.length === 0 ? ["", "The plan has no tasks."] : []),
    ...(note ? ["", ...paragraph("The planner says: ", note)] : []),
    "",
  ];
}
