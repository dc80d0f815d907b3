// The part of `init` that is about the repository it is run in.
import { isLead } from "../../agents/caller.ts";
import { cancelled } from "../../platform/ask.ts";
import type { Context } from "../../platform/context.ts";
import { replaceFile, statOf } from "../../platform/files.ts";
import type { View } from "../../platform/view.ts";
import { homeOf } from "../../worktrees/origin.ts";
import { PROJECT_FILE, readProject, requireTrust } from "../../worktrees/project.ts";
import { type Proposal, proposalFor } from "../../worktrees/project_proposal.ts";

export interface ProjectFile {
  path: string;
  /** `proposed` means that it was not written. */
  result: "written" | "proposed" | "declined" | "exists" | "nothing_found";
  proposal: Proposal | null;
  /** Its commands were shown to a person, who allowed them. */
  trusted: boolean;
}

function textOf(proposal: Proposal): string {
  return JSON.stringify(proposal, null, 2);
}

/** A person at a terminal is asked. Otherwise it is written only with `isWanted`. It never replaces a file. */
export async function proposeProjectFile(
  context: Context,
  { isWanted, isDryRun }: { isWanted: boolean; isDryRun: boolean },
): Promise<ProjectFile> {
  const home = homeOf(context, context.cwd);
  const blank = { path: `${home.checkout}/${PROJECT_FILE}`, proposal: null, trusted: false };
  if (statOf(blank.path)) return { ...blank, result: "exists" };
  const proposal = await proposalFor(context, home);
  if (!proposal) return { ...blank, result: "nothing_found" };
  const asks = context.isInteractive && !isLead(context);
  if (isDryRun || !(asks || isWanted)) return { ...blank, proposal, result: "proposed" };
  if (asks) {
    await context.show?.([
      `Each worktree can be set up, and its work checked, with this ${PROJECT_FILE}:`,
      textOf(proposal),
    ]);
    const agrees = await (await import("@clack/prompts")).confirm({ message: "Write it, and allow its commands?" });
    if (typeof agrees === "symbol") throw cancelled();
    if (!agrees) return { ...blank, proposal, result: "declined" };
  }
  replaceFile(blank.path, `${textOf(proposal)}\n`, 0o644);
  const project = readProject(home);
  if (asks) {
    await requireTrust(Object.create(context, { isInteractive: { value: false } }), home, {
      project,
      needed: [project.setup, project.check],
      trust: true,
    });
  }
  return { ...blank, proposal, result: "written", trusted: asks };
}

export function presentProjectFile({ path, result, proposal, trusted }: ProjectFile): View {
  const shown = proposal && !trusted ? [textOf(proposal)] : [];
  switch (result) {
    case "written":
      return [
        { text: `Wrote ${path}`, tone: "good" },
        ...shown,
        trusted
          ? "Commit it, so that others have it too."
          : "Read it, and allow its commands with: agentgrid trust --yes",
      ];
    case "proposed":
      return [`This project has no ${PROJECT_FILE}. \`agentgrid init --project\` writes this one:`, ...shown];
    case "exists":
      return [`${path} is there already, and is left as it is.`];
    case "nothing_found":
      return [
        `No package manager, tests or .env file was found here. To name a check, write ${path}: {"check": "COMMAND"}`,
      ];
    case "declined":
      return [];
  }
}
