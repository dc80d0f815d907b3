// How a pull request is shown. The web app uses this too.
import { ageOf } from "./time.ts";
import { type Cell, type View, warningOf } from "./view.ts";

const OLD_MS = 120_000;
const CI_TONES = { none: "plain", pending: "busy", passed: "good", failed: "bad" } as const;

export type PullState = "open" | "merged" | "closed";
export type CiState = "none" | "pending" | "passed" | "failed";

/** A pull request, wherever one appears in JSON. */
export interface PullSummary {
  /** Null while the branch has only been pushed. `url` is then where a person can open it, if that is known. */
  number: number | null;
  url: string | null;
  state: PullState | "pushed";
  ci: CiState;
  branch: string;
  base: string;
  draft: boolean;
  conflicts: boolean;
  /** When the forge last said so. */
  checked_at: string | null;
  /** Why it could not be asked since. */
  stale_reason: string | null;
}

/** Such as "#12 open, CI failed". What may no longer be so has its age. */
export function pullCell(pull: PullSummary | null | undefined): Exclude<Cell, string> {
  if (!pull) return { text: "", tone: "plain" };
  const { number, state, ci, draft, conflicts, checked_at } = pull;
  if (state === "pushed") return { text: "pushed", tone: "quiet" };
  if (state !== "open") return { text: `#${number} ${state}`, tone: state === "merged" ? "good" : "attention" };
  const facts = [draft ? "draft" : "open", ...ci === "none" ? [] : [`CI ${ci}`], ...conflicts ? ["conflicts"] : []];
  const text = `#${number} ${facts.join(", ")}`;
  if (checked_at && Date.now() - Date.parse(checked_at) > OLD_MS) {
    return { text: `${text} (${ageOf(checked_at)} ago)`, tone: "quiet" };
  }
  return { text, tone: conflicts ? "bad" : CI_TONES[ci] };
}

/** Each on a line of its own, where no table would cut it short, and then why any could not be refreshed. */
export function presentPulls(owners: readonly { name: string; pull: PullSummary | null }[]): View {
  const lines = owners.flatMap(({ name, pull }): View =>
    pull ? [{ spans: [`${name}: `, pullCell(pull), { text: pull.url ? `  ${pull.url}` : "", tone: "quiet" }] }] : []
  );
  const reasons = new Set(owners.flatMap(({ pull }) => pull?.stale_reason?.split("\n", 1)[0] ?? []));
  const warnings = [...reasons].flatMap((reason) => warningOf(`Pull requests could not be refreshed. ${reason}`));
  return lines.length > 0 ? ["", ...lines, ...warnings] : [];
}
