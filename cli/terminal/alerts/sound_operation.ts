import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { makeFolder, statOf, typedPath } from "../../platform/files.ts";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import { basename } from "../../platform/paths.ts";
import { outputOf } from "../../platform/programs.ts";
import { changeConfig } from "../../settings/change.ts";
import { loadConfig } from "../../settings/config.ts";
import { SOUND_EVENTS, type SoundEvent } from "../../settings/defaults.ts";
import { fileOf, playCommand, PLAYER_LIMIT_MS, playersFor, soundFor, systemSounds } from "./sounds.ts";

const MAX_SOUND_BYTES = 50 * 1024 * 1024;

interface Sounds {
  muted: boolean;
  sounds: Record<string, string>;
  /** The program that plays each sound. Null for a sound that is off. */
  players: Record<string, string | null>;
}

function eventNamed(word: string): SoundEvent {
  const event = SOUND_EVENTS.find((event) => event.replace("_", "") === word.toLowerCase().replace(/[-_]/, ""));
  if (event) return event;
  throw usageError(`"${word}" is not an event`, "Use done, waiting or subagent; or test, off or on.");
}

/** A file is copied, so that the sound outlives the download that it came from. */
function settingFor(context: Context, event: SoundEvent, sound: string): string | undefined {
  if (/^(off|none|)$/i.test(sound)) return "";
  if (/^default$/i.test(sound)) return undefined;
  if (/^system:/i.test(sound)) {
    const names = systemSounds().map(({ name }) => name);
    // A system with no sounds of its own rings the bell, and the setting may be meant for another machine too.
    if (fileOf(context, sound) || (names.length === 0 && /^system:[\w -]+$/i.test(sound))) return sound;
    throw new AgentgridError("unknown_sound", `This system has no sound "${sound}"`, {
      hint: `It has: ${names.join(", ") || "none"}`,
    });
  }
  const source = typedPath(sound, context.cwd, context.env.HOME);
  const info = statOf(source);
  if (!info?.isFile || info.size > MAX_SOUND_BYTES) {
    throw new AgentgridError("unknown_sound", `${sound} is ${info?.isFile ? "larger than 50 MB" : "not a file"}`, {
      hint: "Give a sound file, system:NAME, off or default.",
    });
  }
  const folder = `${context.state.root}/sounds`;
  const isSame = (path: string): boolean => Deno.readFileSync(path).toBase64() === Deno.readFileSync(source).toBase64();
  const usual = `${folder}/${basename(source)}`;
  // Another event may be using a different file of that name.
  const copy = !statOf(usual) || isSame(usual) ? usual : `${folder}/${event}-${basename(source)}`;
  makeFolder(folder);
  if (!statOf(copy) || !isSame(copy)) Deno.writeFileSync(copy, Deno.readFileSync(source));
  return copy;
}

async function play(context: Context, sound: string): Promise<string> {
  const line = await playCommand(context, sound);
  const player = (await outputOf(["/bin/sh", "-c", line], { env: context.env, limitMs: PLAYER_LIMIT_MS }))?.trim();
  if (player === "bell" && context.isInteractive && !context.tmux.isInside) Deno.stderr.writeSync(Uint8Array.of(7));
  return player ?? "stuck";
}

export default defineOperation({
  effect: "write",
  details: "With no arguments it shows the sounds. A failed turn plays the `waiting` sound.",
  input: z.object({
    action: optionalText("`done`, `waiting` or `subagent` to set that sound; `test`, `off` or `on`"),
    sound: optionalText("A file, `system:NAME`, `off` or `default`; after `test`, one event"),
  }),
  commandLine: {
    arguments: ["action", "sound"],
    examples: ["sound done ~/gong.wav", "sound waiting system:Hero", "sound test"],
  },

  async run(context, input): Promise<Sounds> {
    const action = input.action?.toLowerCase();
    if (action === "off" || action === "on") {
      if (input.sound !== undefined) {
        throw usageError(`\`sound ${action}\` is for all sounds`, "For one: agentgrid sound done off");
      }
      await changeConfig(context, [[["sounds", "muted"], action === "off"]]);
    } else if (action && action !== "test") {
      const event = eventNamed(action);
      if (input.sound !== undefined) {
        await changeConfig(context, [[["sounds", event], settingFor(context, event, input.sound)]]);
      }
    }
    const config = await loadConfig(context);
    const result: Sounds = { muted: config.isMuted ?? false, sounds: {}, players: {} };
    for (const event of action === "test" && input.sound ? [eventNamed(input.sound)] : SOUND_EVENTS) {
      const sound = result.sounds[event] = soundFor(config, event);
      if (sound === "") result.players[event] = null;
      else if (action === "test") result.players[event] = await play(context, sound);
      else result.players[event] = playersFor(context, fileOf(context, sound))[0] ?? "bell";
    }
    return result;
  },
  present: ({ muted, sounds, players }) => [
    {
      columns: ["Event", "Sound", "Played by"],
      rows: Object.entries(sounds).map((
        [event, sound],
      ) => [event.replace("_", ""), sound || "off", players[event] ?? ""]),
    },
    ...(muted
      ? [{ text: "All sounds are off. Turn them on with: agentgrid sound on", tone: "attention" as const }]
      : []),
  ],
});
