// Finding the plan in a folder, and the spec beside a plan.
import { refusal } from "../../platform/errors.ts";
import { statOf, unlessUnreadable } from "../../platform/files.ts";
import { workTreeOf } from "../../platform/git/repository.ts";
import { basename, dirname } from "../../platform/paths.ts";
import { abridged, type Spec } from "../source.ts";
import type { PlanFormat } from "./plan.ts";

const PLAN_FILE = /^(tasks\.md|tasks\.json|issues\.jsonl|prd\.json)$/i;
/** An editor's tasks.json is no plan, and neither are finished changes, templates or other people's packages. */
const PASSED_OVER = /^(\.(?!kiro$|taskmaster$|beads$|ralph$).*|node_modules|vendor|archives?|templates)$/i;
const MAX_DEPTH = 4;
const MAX_FOLDERS = 5000;
const MAX_SPEC_FILES = 30;

/** From the plan's folder, the most telling first. */
const SPECS: Record<PlanFormat, string[]> = {
  "spec-kit": ["spec.md", "plan.md", "data-model.md", "contracts", "research.md", "quickstart.md"],
  "kiro": ["requirements.md", "bugfix.md", "design.md"],
  "openspec": ["proposal.md", "design.md", "specs"],
  "task-master": ["../docs"],
  "beads": [],
  "ralph": ["progress.txt"],
};

/** The nearest first, and by name. Links are not followed, since one could lead to any file of the user's. */
function filesUnder(root: string): string[] {
  const files: string[] = [];
  const folders = [{ path: root, depth: 0 }];
  for (const { path, depth } of folders) {
    const entries = unlessUnreadable(() => [...Deno.readDirSync(path)]) ?? [];
    if (depth > 0 && entries.some(({ name }) => name === ".git")) continue;
    for (const { name, isFile, isDirectory } of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      if (isFile) files.push(`${path}/${name}`);
      if (isDirectory && depth < MAX_DEPTH && folders.length < MAX_FOLDERS && !PASSED_OVER.test(name)) {
        folders.push({ path: `${path}/${name}`, depth: depth + 1 });
      }
    }
  }
  return files;
}

/** Nothing says in which order several plans are meant, or which of them are still wanted. */
export function planIn(folder: string, typed: string): string {
  const plans = filesUnder(folder).filter((path) => PLAN_FILE.test(basename(path)));
  const own = plans.filter((path) => dirname(path) === folder);
  const [only, another] = own.length > 0 ? own : plans;
  if (only && !another) return only;
  const names = plans.map((path) => typed.replace(/\/+$/, "") + path.slice(folder.length));
  throw only
    ? refusal("several_plans", `${typed} holds ${plans.length} plans: ${abridged(names, 20)}`, "Name one of them.")
    : refusal(
      "nothing_to_import",
      `${typed} holds no tasks.md, tasks.json, issues.jsonl or prd.json`,
      "Name the file itself.",
    );
}

/** `name` is the plan's path from the top of its repository. */
export function specBeside(path: string, format: PlanFormat): { name: string; spec: Spec | undefined } {
  const folder = dirname(path);
  const root = workTreeOf(folder) ?? dirname(folder);
  const isInPlace = format !== "task-master" || basename(dirname(folder)) === ".taskmaster";
  const paths = (isInPlace ? SPECS[format] : []).flatMap((name) => {
    const place = name.startsWith("../") ? dirname(folder) + name.slice(2) : `${folder}/${name}`;
    const info = statOf(place) && Deno.lstatSync(place);
    return info?.isDirectory ? filesUnder(place) : info?.isFile ? [place] : [];
  }).filter((file) => !basename(file).startsWith("."));
  const relative = (file: string): string => file.slice(root.length).replace(/^\//, "");
  return {
    name: relative(path),
    spec: paths.length > 0 ? { root, paths: paths.slice(0, MAX_SPEC_FILES).map(relative) } : undefined,
  };
}
