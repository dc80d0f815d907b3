// Which conversation a running Cline is in, and what it does there.
import { modifiedAt, readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Reading, Signal } from "../adapter.ts";
import { valueOf } from "../arguments.ts";
import { type Fault, LONG_WAIT_MS } from "../faults.ts";
import type { Place, Probe } from "../probe.ts";
import { readRefusal } from "../refusals.ts";
import { matchRule } from "../screen.ts";
import { boxHolds } from "../text_match.ts";
import { GRAMMAR } from "./arguments.ts";
import { PASTE_PLACEHOLDER, SCREEN_RULES } from "./screen.ts";
import { conversationIds, manifestOf, manifestPath } from "./sessions.ts";
import { readTurns } from "./turns.ts";

interface State {
  conversation: string;
  status?: string | undefined;
  source: string;
}

/** As many as its own list of conversations is likely to be scrolled through. */
const LISTED = 30;
const HOME_TITLE = "Cline";

export function stateFile(folder: string): string {
  return `${folder}/cline.json`;
}

/** With no hook, as when it was started by hand, its manifests are all there is. */
function stateOf(probe: Probe): State | undefined {
  const noted = parseObject<State & { at: number }>(readText(stateFile(probe.folder)));
  if (noted && noted.at >= probe.startedAt) return { ...noted, source: "our hook saw it note that it is" };
  const own = conversationIds(probe).filter((id) => parseInt(id) >= probe.startedAt - 2000)
    .find((id) => probe.ownPids.slice(0, 2).includes(manifestOf(probe, id)?.pid ?? 0));
  const conversation = own ?? valueOf(probe.args, ["--id"], GRAMMAR);
  if (!conversation) return undefined;
  const isFresh = modifiedAt(manifestPath(probe, conversation)) >= probe.startedAt;
  const status = isFresh ? manifestOf(probe, conversation)?.status : undefined;
  return { conversation, status, source: "its manifest says that it is" };
}

/** The title has the start of the last prompt, as the input box showed it. */
export function titledPrompt({ title }: Probe): string | undefined {
  return /^> (.+)/.exec(title)?.[1];
}

/** It tries again for minutes, whatever the service says of when to. */
function limitOf({ folder, startedAt, now }: Probe): Fault | undefined {
  const refusal = readRefusal(folder);
  if (refusal?.cause !== "limit" || refusal.at < startedAt || now - refusal.at > LONG_WAIT_MS) return undefined;
  const { cause, error, retryAt, at, since } = refusal;
  return Math.max((retryAt ?? 0) - at, at - since) > LONG_WAIT_MS ? { cause, error, retryAt } : undefined;
}

/** One that is picked from the list leaves no trace until its next turn, but for the title. */
function conversationShown(probe: Probe, own: string | undefined): Reading {
  const shown = titledPrompt(probe);
  if (!shown) return {};
  const fits = (id: string): boolean =>
    boxHolds(shown, readTurns(probe, id, Infinity).at(-1)?.prompt ?? "", PASTE_PLACEHOLDER);
  if (own && fits(own)) return { conversation: own };
  const [only, ...more] = conversationIds(probe).slice(0, LISTED).filter(fits);
  return more.length === 0 ? { conversation: only } : { isInDoubt: true };
}

function restOf({ box, screen, title, args, now, startedAt }: Probe, state: State | undefined): Signal | undefined {
  if (!box || matchRule(SCREEN_RULES, screen, box)) return undefined;
  // It draws its input box before it has loaded the conversation.
  const isOpening = args.some((word) => /^--id\b/.test(word)) && !state?.status && !title.startsWith("> ") &&
    now - startedAt < 20_000;
  return isOpening
    ? { activity: "starting", source: "it is about to open an earlier conversation" }
    : { activity: "ready", source: "it shows its input box, and has noted no turn" };
}

export function readState(probe: Probe): Reading {
  const state = stateOf(probe);
  const { conversation, status } = state ?? {};
  const source = `${state?.source} ${status}`;
  if (status === "running") return { conversation, signal: { activity: "working", source }, limit: limitOf(probe) };
  if (status === "pending") {
    return { conversation, signal: { activity: "blocked", reason: "permission prompt", source } };
  }
  if (status === "idle" && probe.title !== HOME_TITLE) return { conversation, signal: { activity: "ready", source } };
  const signal = restOf(probe, state);
  if (signal?.activity === "starting") return { conversation, signal };
  return { ...(signal && conversationShown(probe, conversation)), signal };
}

export function conversationsSince(place: Place, since: number): string[] {
  return conversationIds(place).filter((id) => modifiedAt(manifestPath(place, id)) >= since);
}
