import * as z from "zod/mini";
import { AgentgridError } from "../platform/errors.ts";
import { namesIn, statOf } from "../platform/files.ts";
import { defineOperation, described } from "../platform/operation.ts";
import { listRestorable, presentListing } from "./listing.ts";
import { sessionFiles } from "./session_file.ts";

export const listOperation = defineOperation({
  effect: "read",
  details: "It also lists the grids that were recorded by themselves, and are gone.",
  input: z.object({}),
  run: listRestorable,
  present: presentListing,
});

export const deleteOperation = defineOperation({
  effect: "destructive",
  details: "The conversations themselves are not touched.",
  input: z.object({ name: described(z.string(), "A name that `sessions` lists") }),
  commandLine: { arguments: ["name"] },

  run(context, input): { deleted: string } {
    const files = sessionFiles(context);
    const { name, path } = files.find(input.name);
    if (statOf(path)) {
      // The earlier agentgrid kept each pane's screen beside the file.
      const screen = new RegExp(`^${RegExp.escape(name)}-pane-\\d+\\.txt$`);
      for (const file of namesIn(files.folder).filter((file) => screen.test(file))) {
        Deno.removeSync(`${files.folder}/${file}`);
      }
      Deno.removeSync(path);
    } else if (context.store.run("DELETE FROM past_grids WHERE id = ?", name).changes === 0) {
      throw new AgentgridError("unknown_session", `Nothing is saved as "${name}"`, { hint: "See: agentgrid sessions" });
    }
    return { deleted: name };
  },
  present: ({ deleted }) => [`Deleted ${deleted}.`],
});
