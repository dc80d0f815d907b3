// Alerts on their way to devices. `_push` sends them, so whoever raises one waits for no network.
import type { Context } from "../../platform/context.ts";
import { type ElectionLocks, isElected } from "../../platform/election.ts";
import { messageOf } from "../../platform/errors.ts";
import { namesIn, readText, replaceFile, unlessMissing } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { pickVariables, startScript } from "../../platform/programs.ts";
import { selfCommand } from "../../platform/self.ts";
import { shellQuote } from "../../platform/shell.ts";
import type { Alert } from "./alert.ts";
import { type Recipient, recipientsOf } from "./recipients.ts";

/** How long an alert is kept, here and then by the push service. */
export const PUSH_LIFE_MS = 12 * 3_600_000;
/** The sender may long outlive its caller, so it gets none of the caller's keys. */
const SENDER_VARIABLES =
  /^(HOME|PATH|LANG|TMUX_TMPDIR|XDG_CACHE_HOME|DENO_(DIR|CERT|TLS_CA_STORE)|(HTTPS?|ALL|NO)_PROXY)$/i;

export interface QueuedPush {
  name: string;
  alert: Alert;
  at: number;
  /** The tmux server of whoever raised it. */
  socket: string;
  /** No agent raised it, so a user who is there has done so. */
  mayBeUsersOwn?: boolean;
}

function folderOf({ state }: Context): string {
  return `${state.root}/run/pushes`;
}

export function senderLocks({ state }: Context): ElectionLocks {
  return { election: state.lockFile("push"), presence: state.lockFile("push-presence") };
}

export function wantsPush({ push }: Recipient, { event, dispatch }: Alert): boolean {
  return event !== "subagent" && (event === "waiting" || dispatch !== undefined || push.turns);
}

/** Oldest first. */
export function queuedPushes(context: Context): QueuedPush[] {
  return namesIn(folderOf(context)).filter((name) => name.endsWith(".json"))
    .flatMap((name) => parseObject<QueuedPush>(readText(`${folderOf(context)}/${name}`)) ?? [])
    .sort((a, b) => a.at - b.at);
}

export function removePush(context: Context, { name }: QueuedPush): void {
  unlessMissing(() => Deno.removeSync(`${folderOf(context)}/${name}`));
}

/** It never throws, since a push is no reason for a command or another kind of alert to fail. */
export function queuePushes(context: Context, alerts: readonly Alert[], { mayBeUsersOwn = false } = {}): void {
  const { state, env, tmux } = context;
  try {
    const devices = recipientsOf(context);
    const wanted = alerts.filter((alert) => devices.some((device) => wantsPush(device, alert)));
    for (const alert of wanted) {
      const push: QueuedPush = {
        name: `${crypto.randomUUID()}.json`,
        alert,
        at: Date.now(),
        socket: tmux.socket,
        mayBeUsersOwn,
      };
      replaceFile(`${folderOf(context)}/${push.name}`, JSON.stringify(push));
    }
    if (wanted.length === 0 || isElected(senderLocks(context))) return;
    startScript(`exec 2>>${shellQuote(state.watcherLog)}; "$@"`, [...selfCommand(), "_push"], {
      env: { ...pickVariables(env, (name) => SENDER_VARIABLES.test(name)), AGENTGRID_HOME: state.root },
      limitMs: 2 * PUSH_LIFE_MS,
    });
  } catch (error) {
    context.notice?.(`a push was not sent: ${messageOf(error)}`);
  }
}
