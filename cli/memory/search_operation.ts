import * as z from "zod/mini";
import { usageError } from "../platform/errors.ts";
import { count, defineOperation, described } from "../platform/operation.ts";
import { type Cell, type View, warningOf } from "../platform/view.ts";
import { type Hit, search } from "./search.ts";
import { KINDS } from "./source.ts";

function highlighted({ snippet, matches }: Hit): Cell[] {
  const cuts = [0, ...matches.flat()];
  return cuts.map((cut, index) => ({
    text: snippet.slice(cut, cuts[index + 1]),
    tone: index % 2 ? "attention" : "plain",
  }));
}

function presentHit(hit: Hit): View {
  const { path, line, heading, label, agent, resume, date } = hit;
  const at = new Date(date);
  const day = new Date(+at - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const place = { text: `${path}:${line}`, tone: "busy" } as const;
  const snippet = { spans: ["  ", ...highlighted(hit)] };
  // A transcript's path fills a line by itself.
  if (resume) return [place, { text: `  ${label} (${agent}), ${heading}, ${day}: ${resume}`, tone: "quiet" }, snippet];
  return [{ spans: [place, { text: `  ${heading && `${heading}  `}${day}`, tone: "quiet" }] }, snippet];
}

export default defineOperation({
  effect: "read",
  details:
    "Searches this project's Markdown, its memory/, docs/ and brain/ folders, its discussions' plans, the global notes, and the " +
    "prompts and replies of its grid agents. A whole question works. A phrase in double quotes must be there as written.",
  input: z.object({
    query: described(z.string(), 'Words, a question or "quoted phrases"'),
    limit: count(5, "The most hits to show"),
    in: described(z.optional(z.enum(KINDS)), "Search only notes, or only conversations"),
  }),
  commandLine: {
    text: "query",
    shortFlags: { n: "limit" },
    examples: ["memory-search how do we roll back a deploy", `memory-search '"connection reset"' --in conversations`],
  },

  run(context, input) {
    if (input.query.trim() === "") throw usageError("The query is empty", "For example: agentgrid mem flaky tests");
    return search(context, input);
  },

  present: ({ hits, warning }) => [
    ...(hits.length > 0 ? hits.flatMap((hit, index) => [...(index ? [""] : []), ...presentHit(hit)]) : ["No match."]),
    ...warningOf(warning),
  ],
});
