import type { Client, ServerLaunch } from "../../agents/clients.ts";
import { SKILLS } from "../../agents/skills.ts";
import type { Context } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { asAgentgridError, classifyFileError } from "../../platform/errors.ts";
import {
  findProgram,
  namesIn,
  readText,
  replaceFile,
  rewriteFile,
  statOf,
  unlessMissing,
} from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { dirname } from "../../platform/paths.ts";
import { selfCommand } from "../../platform/self.ts";
import { LOCATION_VARIABLES } from "../../terminal/leads/host.ts";
import { withServer } from "./server_entry.ts";

/** Claude Code keeps its history of every project in the same file as its servers. */
const MAX_BYTES = 200 * 1024 * 1024;

export interface Change {
  path: string;
  action: "write" | "remove" | "keep";
}

export interface Registration {
  client: string;
  result: "registered" | "removed" | "unchanged" | "skipped" | "failed";
  reason: string | null;
  changes: Change[];
}

export interface Mode {
  remove?: boolean | undefined;
  dry_run?: boolean | undefined;
}

export function isPresent({ env, cwd }: Context, client: Client): boolean {
  return client.programs.some((program) => findProgram(program, env.PATH, cwd)) ||
    statOf(client.folder(env)) !== undefined;
}

/**
 * Prefers the bare name, which survives updates and suits shared settings, unless it is only on npx's temporary PATH.
 */
function serverLaunch({ env, cwd }: Context): ServerLaunch {
  const isOnPath = /^(?!.*\/node_modules\/\.bin\/)./.test(findProgram("agentgrid", env.PATH, cwd) ?? "");
  const [command = "", ...args] = isOnPath ? ["agentgrid"] : selfCommand();
  return { command, args: [...args, "mcp-serve"], variables: LOCATION_VARIABLES };
}

function changeServer(context: Context, client: Client, mode: Mode): Change[] {
  const files = client.files(client.folder(context.env), context.env);
  return (mode.remove ? files : [files.find(statOf) ?? files.at(-1) ?? ""]).flatMap((path): Change[] => {
    if ((statOf(path)?.size ?? 0) > MAX_BYTES) throw new Error(`${path} is larger than 200 MB`);
    const bytes = unlessMissing(() => Deno.readFileSync(path));
    const before = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
    if (bytes && new TextEncoder().encode(before).length !== bytes.length) throw new Error(`${path} is not UTF-8 text`);
    const entry = mode.remove ? undefined : client.entry(serverLaunch(context));
    const after = withServer(before, { path, serversKey: client.serversKey, entry });
    if (after === before) return [];
    if (!mode.dry_run) rewriteFile(path, after);
    return [{ path, action: "write" }];
  });
}

/** A skill is replaced or removed only if it is as we wrote it, now or earlier. One that the user has edited stays. */
function changeSkills({ env, state }: Context, client: Client, mode: Mode): Change[] {
  const folder = client.skillsFolder?.(env) ?? `${client.folder(env)}/skills`;
  const registry = `${state.root}/assets/skills.json`;
  const written = parseObject<Record<string, string>>(readText(registry)) ?? {};
  return Object.entries(SKILLS).flatMap(([name, text]): Change[] => {
    const path = `${folder}/${name}`;
    const present = readText(path);
    const note = (): void => replaceFile(registry, JSON.stringify(Object.assign(written, { [path]: digestOf(text) })));
    // An earlier run may have failed between writing the skill and recording its digest.
    if (present === text && written[path] !== digestOf(text) && !mode.remove && !mode.dry_run) note();
    if (present === (mode.remove ? undefined : text)) return [];
    if (present !== undefined && present !== text && digestOf(present) !== written[path]) {
      return [{ path, action: "keep" }];
    }
    if (mode.dry_run) return [{ path, action: mode.remove ? "remove" : "write" }];
    if (mode.remove) {
      Deno.removeSync(path);
      if (namesIn(dirname(path)).length === 0) Deno.removeSync(dirname(path));
      return [{ path, action: "remove" }];
    }
    rewriteFile(path, text);
    note();
    return [{ path, action: "write" }];
  });
}

/** Reports a failure in the result instead of throwing, so that the other clients are still set up. */
export function register(context: Context, client: Client, mode: Mode): Registration {
  const changes: Change[] = [];
  const done = (result: Registration["result"], reason: string | null = null): Registration => ({
    client: client.name,
    result,
    reason,
    changes,
  });
  try {
    if (!mode.remove && client.hasPlugin?.(client.folder(context.env))) {
      return done("skipped", "it has the agentgrid plugin, which brings both");
    }
    changes.push(...changeServer(context, client, mode));
    changes.push(...changeSkills(context, client, mode));
  } catch (error) {
    const { code, message, hint } = asAgentgridError(error);
    return done("failed", classifyFileError(message)?.code === code ? `${message}. ${hint}` : message);
  }
  return done(changes.every(({ action }) => action === "keep") ? "unchanged" : mode.remove ? "removed" : "registered");
}
