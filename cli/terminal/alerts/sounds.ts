import type { Context } from "../../platform/context.ts";
import { findProgram, namesIn, statOf, typedPath } from "../../platform/files.ts";
import { shellLine, shellQuote } from "../../platform/shell.ts";
import { rowFormat } from "../../platform/tmux/client.ts";
import type { Config, SoundEvent } from "../../settings/defaults.ts";

/** A player that has not finished by now is stuck. */
export const PLAYER_LIMIT_MS = 15_000;

const IS_MAC = Deno.build.os === "darwin";
const SYSTEM_FOLDER = IS_MAC ? "/System/Library/Sounds" : "/usr/share/sounds/freedesktop/stereo";
const DEFAULT_SOUNDS: Readonly<Record<SoundEvent, string>> = IS_MAC
  ? { done: "Glass", waiting: "Tink", sub_agent: "Purr" }
  : { done: "complete", waiting: "message", sub_agent: "bell" };
const CLIENTS = rowFormat({ terminal: "client_tty" });

export function systemSounds(): { name: string; path: string }[] {
  return namesIn(SYSTEM_FOLDER).sort().map((file) => ({
    name: file.replace(/\.\w+$/, ""),
    path: `${SYSTEM_FOLDER}/${file}`,
  }));
}

/** The setting in force; empty for silence. */
export function soundFor(config: Config, event: SoundEvent): string {
  return config.sounds[event] ?? `system:${DEFAULT_SOUNDS[event]}`;
}

export function fileOf({ state, env }: Context, sound: string): string | undefined {
  const name = /^system:(.*)/i.exec(sound)?.[1]?.toLowerCase();
  if (name !== undefined) return systemSounds().find((system) => system.name.toLowerCase() === name)?.path;
  const path = typedPath(sound, `${state.root}/sounds`, env.HOME);
  return statOf(path)?.isFile ? path : undefined;
}

/** The installed programs that can play a file, best first. aplay would play anything but raw sound as noise. */
export function playersFor({ env }: Context, file: string | undefined): string[] {
  const names = IS_MAC ? ["afplay"] : ["paplay", "pw-play", ...(/\.(wav|au|voc)$/i.test(file ?? "") ? ["aplay"] : [])];
  return file ? names.filter((name) => findProgram(name, env.PATH, "/")) : [];
}

/** A shell command that tries each player, then the bell of each attached terminal, and prints which one it used. */
export async function playCommand(context: Context, sound: string): Promise<string> {
  const file = fileOf(context, sound);
  const plays = playersFor(context, file).map((player) =>
    `{ ${shellLine([player, file ?? ""])} >/dev/null && echo ${player}; }`
  );
  const terminals = (await context.tmux.list(["list-clients"], CLIENTS)).filter(({ terminal }) =>
    terminal.startsWith("/dev/")
  );
  const rings = terminals.map(({ terminal }) => `printf '\\a' >>${shellQuote(terminal)}; `).join("");
  return `{ ${[...plays, `{ ${rings}echo bell; }`].join(" || ")}; } 2>/dev/null`;
}
