import { namesIn, statOf } from "../../platform/files.ts";
import { ancestry } from "../../platform/paths.ts";
import type { Place } from "../probe.ts";

/** How far down Codex looks. */
const DEPTH = 6;

function skillsUnder(folder: string, depth: number): string[] {
  return namesIn(folder).filter((name) => !name.startsWith(".")).flatMap((name) => {
    const path = `${folder}/${name}`;
    if (name === "SKILL.md") return statOf(path) ? path : [];
    return depth > 0 ? skillsUnder(path, depth - 1) : [];
  });
}

/** The skills that Codex would find outside its own home. */
export function skillFiles({ settings, cwd }: Place): string[] {
  const roots = ancestry(Deno.realPathSync(cwd)).flatMap((path) => [`${path}/.agents/skills`, `${path}/.codex/skills`]);
  return [...new Set([`${settings.HOME}/.agents/skills`, ...roots])].flatMap((root) => skillsUnder(root, DEPTH));
}
