import { findCycle } from "../platform/cycles.ts";
import type { Fields } from "../platform/fields.ts";
import { normalizeName, usableLabel } from "../terminal/panes/labels.ts";
import { parseSize } from "../terminal/windows/create.ts";
import { MAX_PANES, type Shape, shapeFor } from "../terminal/windows/layout.ts";

export interface PresetPane {
  label: string;
  /** A command line. Empty means a shell, and undefined the default agent. */
  agent: string | undefined;
  folder?: string | undefined;
  model?: string | undefined;
  effort?: string | undefined;
  /** What it is there for, in a few words. */
  focus?: string | undefined;
  mission?: string | undefined;
  /** The positions of the panes that it waits for. */
  after: number[];
}

export interface Preset {
  /** Undefined for a preset that was never saved. */
  name: string | undefined;
  description: string;
  shape: Shape;
  panes: PresetPane[];
  /** Problems that do not keep it from opening. */
  warnings: string[];
}

const KEYS = ["name", "description", "size", "panes", "missions"];
const PANE_KEYS = ["name", "agent", "folder", "model", "effort", "focus", "mission", "depends_on"];
/** Keys of the earlier agentgrid, and synonyms of ours, which get no warning. */
const EARLIER_KEYS =
  "version grid roles topology consensus strategy category max_agents checkpoint_interval_minutes anti_drift phase_gating"
    .split(" ");
const EARLIER_PANE_KEYS = ["label", "cwd", "directory", "role", "phase", "position"];

function shapeOf(fields: Fields, count: number): Shape {
  const grid = fields.object("grid");
  const [key, size] = grid ? ["grid", `${grid.count("rows")}x${grid.count("cols")}`] : ["size", fields.text("size")];
  if (!size) return shapeFor(count);
  let shape: Shape;
  try {
    shape = parseSize(size).shape;
  } catch {
    throw fields.fault(key, "must be ROWSxCOLS, each from 1 to 10, or a number of panes");
  }
  if (shape.rows * shape.columns < count) throw fields.fault(key, `has no room for ${count} panes`);
  return shape;
}

function nameOf(pane: Fields): string {
  return pane.text("name") ?? pane.text("label") ?? "";
}

/** A team file gives each role a `position`, as [row, column]. */
function inOrder(panes: readonly Fields[]): Fields[] {
  const rank = (pane: Fields): number => {
    const position = pane.any("position");
    return Array.isArray(position) ? Number(position[0]) * MAX_PANES + Number(position[1]) : NaN;
  };
  return panes.some((pane) => Number.isNaN(rank(pane))) ? [...panes] : panes.toSorted((a, b) => rank(a) - rank(b));
}

/** Reads a preset, or a team file of the earlier agentgrid. */
export function presetOf(fields: Fields, name: string): Preset {
  const key = fields.any("panes") === undefined && fields.any("roles") !== undefined ? "roles" : "panes";
  const entries = inOrder(fields.objects(key) ?? []);
  if (entries.length < 1 || entries.length > MAX_PANES) throw fields.fault(key, `must list 1 to ${MAX_PANES} panes`);
  const positionsOf = (wanted: string): number[] =>
    entries.flatMap((pane, at) => normalizeName(nameOf(pane)) === normalizeName(wanted) ? at : []);

  const missions = fields.map("missions");
  const missionNames = Object.keys(missions?.values ?? {});
  const panes = entries.map((pane, at): PresetPane => {
    const [own, twin] = missionNames.filter((name) => normalizeName(name) === normalizeName(nameOf(pane)));
    if (missions && twin) throw missions.fault(twin, `and "${own}" name the same pane; keep one`);
    const after = (pane.texts("depends_on") ?? []).flatMap((wanted) => {
      if (positionsOf(wanted).length > 0) return positionsOf(wanted);
      throw pane.fault("depends_on", `names "${wanted}", which is not a pane`);
    });
    return {
      label: usableLabel(nameOf(pane), at),
      agent: pane.text("agent"),
      folder: pane.text("folder") ?? pane.text("cwd") ?? pane.text("directory"),
      model: pane.text("model"),
      effort: pane.text("effort"),
      focus: pane.text("focus") ?? pane.text("role"),
      mission: ((own && missions?.text(own)) || pane.text("mission"))?.trim() || undefined,
      after: [...new Set(after)],
    };
  });
  const cycle = findCycle(panes.keys(), (at) => panes[at]?.after ?? []);
  if (cycle) {
    throw (entries[cycle[0] ?? 0] ?? fields).fault(
      "depends_on",
      `goes in a circle: ${cycle.map((at) => panes[at]?.label).join(" → ")}`,
    );
  }

  const warnings = missionNames.filter((name) => positionsOf(name).length === 0)
    .map((name) => `The mission for "${name}" names no pane, and is not sent.`);
  warnings.push(
    ...fields.unknownKeyWarnings(KEYS, EARLIER_KEYS),
    ...entries.flatMap((pane) => pane.unknownKeyWarnings(PANE_KEYS, EARLIER_PANE_KEYS)),
  );
  return { name, description: fields.text("description") ?? "", shape: shapeOf(fields, panes.length), panes, warnings };
}

/** A pane's first prompt. With a goal, a pane that has no mission gets one from its focus. */
export function missionFor({ label, focus, mission }: PresetPane, goal: string | undefined): string | undefined {
  if (goal === undefined) return mission;
  return `${
    mission ?? `You are "${label}" in a team of agents.${focus ? ` Your part: ${focus}` : ""}`
  }\n\nThe goal: ${goal}`;
}
