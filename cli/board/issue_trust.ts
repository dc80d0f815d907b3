// Whether somebody who can push stands behind an issue's text.
import type { Forge, Issue } from "../forge/forge.ts";

/** Why an issue is not to be taken, if it is not. With `label`, only that one counts. */
export async function distrustOf(forge: Forge, issue: Issue, label: string | undefined): Promise<string | undefined> {
  if (await forge.canPush(issue.author)) return undefined;
  const unlabelled = `its author cannot push, and nobody who can has labelled it${label ? ` ${label}` : ""}`;
  const names = issue.labels.filter((name) => label === undefined || name.toLowerCase() === label.toLowerCase());
  if (names.length === 0) return unlabelled;

  const { labellings, edits } = await forge.issueHistory(issue.number);
  let labelledAt: number | undefined;
  for (const name of names) {
    const last = labellings.findLast((labelling) => labelling.label === name);
    if (last && await forge.canPush(last.by)) labelledAt = Math.max(labelledAt ?? 0, last.at);
  }
  if (labelledAt === undefined) return unlabelled;
  for (const { by, at } of edits) {
    if (at > labelledAt && !(by && await forge.canPush(by))) {
      return `it has ${by === null ? "changed" : "been edited"} since it was labelled; read it, and label it again`;
    }
  }
}
