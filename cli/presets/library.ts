// Where presets are found and kept.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { Fields } from "../platform/fields.ts";
import { statOf, typedPath } from "../platform/files.ts";
import { NamedFiles } from "../platform/named_files.ts";
import { basename } from "../platform/paths.ts";
import { editSettings, fieldsIn, readSettings, readSmallFile } from "../platform/settings_file.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Shape } from "../terminal/windows/layout.ts";
import { BUILT_IN } from "./built_in.ts";
import { presetOf } from "./preset.ts";

export interface PresetSource {
  name: string;
  /** Null for one that is built in. */
  path: string | null;
  fields: Fields;
}

export function presetFiles({ state }: Context): NamedFiles {
  return new NamedFiles(`${state.root}/presets`, "preset");
}

export function presetNames(context: Context): string[] {
  const own = presetFiles(context).all().map(({ name }) => name);
  return [...own, ...Object.keys(BUILT_IN).filter((name) => !own.map(normalizeName).includes(name))];
}

/** The user's own wins over a built-in one of the same name. */
export function presetNamed(context: Context, requested: string): PresetSource {
  const { name, path } = presetFiles(context).find(requested);
  const fields = readSettings(path);
  if (fields) return { name, path, fields };
  if (Object.hasOwn(BUILT_IN, normalizeName(name))) {
    return {
      name: normalizeName(name),
      path: null,
      fields: new Fields(BUILT_IN[normalizeName(name)], { name, lineOf: () => undefined }),
    };
  }
  throw new AgentgridError("unknown_preset", `There is no preset "${name}"`, {
    hint: `Presets: ${presetNames(context).join(", ")}`,
  });
}

/** A path, or a file name that is here, is a file. Anything else is a preset's name. */
export async function presetAt(context: Context, requested: string): Promise<PresetSource> {
  const path = typedPath(requested, context.cwd, context.env.HOME);
  const [, name = basename(path), extension] = /^(.+)\.(jsonc?|ya?ml)$/i.exec(basename(path)) ?? [];
  if (!requested.includes("/") && !(extension && statOf(path))) return presetNamed(context, requested);
  const text = readSmallFile(path);
  if (text === undefined) {
    throw new AgentgridError("unknown_preset", `There is no file ${requested}`, { hint: "Check the path." });
  }
  const isYaml = /^y/i.test(extension ?? "");
  return {
    name,
    path,
    fields: isYaml ? (await import("../platform/settings_yaml.ts")).fieldsInYaml(text, path) : fieldsIn(text, path),
  };
}

export interface PresetDraft {
  description?: string | undefined;
  shape: Shape;
  panes: readonly { name: string; agent: string; folder?: string | undefined }[];
}

/** Writes a preset. When it replaces one, that one's other keys are kept, as are those of panes with the same name. */
export function savePreset(
  context: Context,
  requested: string,
  { description, shape, panes }: PresetDraft,
): { name: string; path: string } {
  const file = presetFiles(context).find(requested);
  const earlier = readSettings(file.path);
  const earlierPanes = earlier?.objects("panes") ?? [];
  const isPane = (name: string): boolean => panes.some((pane) => normalizeName(pane.name) === normalizeName(name));
  const merged = panes.map((pane) => {
    const fields = earlierPanes.find((other) => normalizeName(other.text("name") ?? "") === normalizeName(pane.name));
    const others = { ...fields?.values };
    // The agent's command line now holds its model and effort.
    for (const key of ["name", "agent", "folder", "cwd", "directory", "model", "effort"]) {
      delete others[fields?.spelling(key) ?? key];
    }
    const dependsOn = fields?.spelling("depends_on");
    return { ...pane, ...others, ...(dependsOn && { [dependsOn]: fields?.texts(dependsOn)?.filter(isPane) }) };
  });
  editSettings(file.path, [
    [["description"], description ?? earlier?.text("description") ?? ""],
    [["size"], `${shape.rows}x${shape.columns}`],
    [["panes"], merged],
  ], (fields) => presetOf(fields, file.name));
  return file;
}
