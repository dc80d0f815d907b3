import type { Context } from "../../platform/context.ts";
import { findProgram, readText, replaceFile } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { startScript } from "../../platform/programs.ts";
import { loadConfig } from "../../settings/config.ts";
import type { Config, SoundEvent } from "../../settings/defaults.ts";
import type { Alert } from "./alert.ts";
import { queuePushes } from "./push_queue.ts";
import { playCommand, PLAYER_LIMIT_MS, soundFor } from "./sounds.ts";

/** Alerts that follow one another this closely are one burst, with one sound. */
const BURST_GAP_MS = 2000;
const LONGEST_BURST_MS = 15_000;
const COMMAND_LIMIT_MS = 60_000;

/** In order of urgency, since a burst plays only one sound. */
const EVENTS = {
  waiting: { sound: "waiting", words: "needs you" },
  failed: { sound: "waiting", words: "failed" },
  done: { sound: "done", words: "is done" },
  subagent: { sound: "sub_agent", words: "has a sub-agent's result" },
} as const;

function alertMessage({ label, event, reason, grid }: Alert): string {
  return `${label} in ${grid} ${EVENTS[event].words}${reason ? `: ${reason.slice(0, 200)}` : ""}`;
}

/**
 * Records an alert, and returns whether it begins a burst. This is kept in a file, as a burst can outlast a watcher.
 */
function beginsBurst({ state }: Context, sound: SoundEvent): boolean {
  const path = `${state.root}/run/${sound}.burst`;
  const now = Date.now();
  const { beganAt = 0, lastAt = 0 } = parseObject<{ beganAt: number; lastAt: number }>(readText(path)) ?? {};
  const isNew = Math.abs(now - lastAt) > BURST_GAP_MS || now - beganAt > LONGEST_BURST_MS;
  replaceFile(path, JSON.stringify({ beganAt: isNew ? now : beganAt, lastAt: now }));
  return isNew;
}

async function playOne(context: Context, config: Config, alerts: readonly Alert[]): Promise<void> {
  const sounds = Object.entries(EVENTS).filter(([event]) => alerts.some((alert) => alert.event === event)).map((
    [, { sound }],
  ) => sound);
  const [due] = [...new Set(sounds)].filter((sound) => soundFor(config, sound) !== "" && beginsBurst(context, sound));
  if (due) {
    startScript(await playCommand(context, soundFor(config, due)), [], { env: context.env, limitMs: PLAYER_LIMIT_MS });
  }
}

function showOnDesktop(context: Context, alerts: readonly Alert[]): void {
  const text = alerts.slice(0, 5).map(alertMessage).join("\n") +
    (alerts.length > 5 ? `\nand ${alerts.length - 5} more` : "");
  const script = ["on run argv", 'display notification (item 1 of argv) with title "agentgrid"', "end run"];
  const argv = Deno.build.os === "darwin"
    ? ["osascript", ...script.flatMap((line) => ["-e", line]), "--", text]
    // The body of a notification is read as markup, and notify-send itself takes backslashes as escapes.
    : [
      "notify-send",
      "--",
      "agentgrid",
      text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("\\", "\\\\"),
    ];
  if (!findProgram(argv[0] ?? "", context.env.PATH, "/")) return;
  startScript('"$@"', argv, { env: context.env, limitMs: PLAYER_LIMIT_MS });
}

/** The command and the event travel in the environment, since the command may hold a token. */
function runNotifyCommand({ env }: Context, command: string, alert: Alert): void {
  const variables = {
    AGENTGRID_NOTIFY: command,
    AGENTGRID_EVENT: JSON.stringify({ ...alert, message: alertMessage(alert) }),
  };
  const script = `cd; printf '%s\\n' "$AGENTGRID_EVENT" | /bin/sh -c 'eval "$AGENTGRID_NOTIFY"' ||
    echo "agentgrid: notify_command exited with code $?" >&2`;
  startScript(script, [], { env: { ...env, ...variables }, limitMs: COMMAND_LIMIT_MS });
}

/** Starts the pushes, sounds, notifications and command that the user has configured, without waiting for them. */
export async function announce(context: Context, alerts: readonly Alert[]): Promise<void> {
  queuePushes(context, alerts);
  const config = await loadConfig(context);
  const notable = alerts.filter(({ event }) => event !== "subagent");
  if (config.notifyCommand) { for (const alert of alerts) runNotifyCommand(context, config.notifyCommand, alert); }
  if (config.hasDesktopNotifications && notable.length > 0) showOnDesktop(context, notable);
  if (!config.isMuted) await playOne(context, config, alerts);
}
