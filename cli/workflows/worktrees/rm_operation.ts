import * as z from "zod/mini";
import { readLedger, takeTurnAtLedger } from "../../features/ledger/entries.ts";
import { ANY_AGENT, selectEntry } from "../../features/ledger/targets.ts";
import { GRID } from "../../features/panes/inputs.ts";
import { defineOperation, toggle } from "../../platform/operation.ts";
import { type Removal, remove } from "./remove.ts";

export default defineOperation({
  effect: "destructive",
  details:
    "The branch is kept. It refuses a live agent, uncommitted or untracked work, and commits that no branch holds. " +
    "Files that git ignores go with the worktree. A shared worktree goes with its last agent.",
  input: z.object({
    target: ANY_AGENT,
    force: toggle("Stop the agent, and save its work under a ref first"),
    grid: GRID,
  }),
  needsCleanUp: true,
  commandLine: { arguments: ["target"], shortFlags: { f: "force" } },

  async run(context, input): Promise<Removal> {
    using _turn = await takeTurnAtLedger(context);
    const ledger = await readLedger(context);
    return await remove(context, selectEntry(context, ledger, input), ledger, { force: input.force ?? false });
  },
  present: ({ label, notes, saved }) => [
    `Removed ${label}.`,
    ...notes,
    ...(saved?.ref
      ? [
        { text: `Its work is saved as ${saved.ref}. To get it back:`, tone: "attention" as const },
        `  ${saved.recover}`,
      ]
      : []),
    ...(saved?.folder
      ? [{ text: `The repositories inside it are copied to ${saved.folder}`, tone: "attention" as const }]
      : []),
  ],
});
