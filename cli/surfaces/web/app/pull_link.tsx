import type { VNode } from "preact";
import { pullCell, type PullSummary } from "../../../platform/pull_summary.ts";

export function isWebAddress(text: string | null | undefined): text is `http${string}` {
  return /^https?:\/\/\S+$/.test(text ?? "");
}

/** How a pull request stands, as a link to its page if it has one. */
export function PullLink({ pull, isDimmed = false }: { pull: PullSummary; isDimmed?: boolean }): VNode {
  const { text, tone } = pullCell(pull);
  const colour = isDimmed ? "quiet" : tone;
  return isWebAddress(pull.url)
    ? <a class={colour} href={pull.url} target="_blank" rel="noreferrer">{text}</a>
    : <span class={colour}>{text}</span>;
}
