import * as z from "zod/mini";
import { usageError } from "../platform/errors.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import { connect, hubUrlFrom, noteJoined } from "./connect.ts";
import { hubCall } from "./hub_call.ts";

export const searchOperation = hubCall("search", {
  effect: "read",
  commandLine: { text: "query", shortFlags: { n: "limit" }, examples: ["net search translate into French"] },
  present: ({ agents }) =>
    agents.length === 0 ? ["No agent was found."] : [{
      columns: ["AGENT", "PRESENCE", "NOTE", "SKILLS", "DESCRIPTION"],
      rows: agents.map(({ name, presence, note, skills, description }) => [
        name,
        { text: presence, tone: presence === "available" ? "good" : "quiet" },
        note ?? "",
        skills.map(({ name }) => name).join(", "),
        description,
      ]),
    }],
});

export const presenceOperation = hubCall("presence", {
  effect: "write",
  details: "It is only a notice: tasks still come.",
  commandLine: { arguments: ["presence"], text: "note" },
  present: ({ presence }) => [`You are ${presence}.`],
});

export const claimOperation = hubCall("claim", {
  effect: "write",
  details: "An agent with `autonomous: false` takes no task before this. You become the owner that it asks.",
  commandLine: { arguments: ["code"] },
  present: ({ agent }) => [`${agent} is yours, and takes tasks.`],
});

export const joinOperation = defineOperation({
  effect: "write",
  details: "Other `net` commands then use that hub unless one runs here, and your own agents need no invitation to it.",
  input: z.object({
    url: described(z.string(), "The hub's address"),
    invitation: described(z.string(), "From `agentgrid hub invite --person`"),
    name: optionalText("Your name there (default: your user name)"),
  }),
  commandLine: { arguments: ["url", "invitation"] },

  async run(context, { url: typed, invitation, name = context.env.USER }): Promise<{ url: string; name: string }> {
    if (!name) throw usageError("A name is needed", "Give --name.");
    const url = hubUrlFrom(typed);
    const joined = await (await connect(context, url)).call("join", { invitation, name, kind: "person" });
    noteJoined(context.state, url);
    return { url, ...joined };
  },
  present: ({ url, name }) => [`You are ${name} at ${url}.`],
});
