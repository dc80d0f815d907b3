import type { Context } from "../../platform/context.ts";
import { protectedAmong } from "../protected_files.ts";
import type { Means } from "../steps/scope.ts";
import { InvalidProposal, type Proposal } from "./proposal.ts";

/** Such a task would use up its retries, and then hold up all that depends on it. */
export async function refuseProtected(
  context: Context,
  means: Means,
  { tasks }: Proposal,
  commit?: string,
): Promise<void> {
  const files = await protectedAmong(context, means, tasks.map(({ files }) => files), commit);
  if (files.length === 0) return;
  throw new InvalidProposal(files.map((path) => {
    const id = tasks.findLast(({ files }) => files.includes(path))?.id;
    return `Task "${id}" would change ${path}, which is protected unless the user passes --allow-protected.`;
  }));
}
