import { type Declaration, DECLARED } from "../agents/declared.ts";

export const SOUND_EVENTS = ["done", "waiting", "sub_agent"] as const;

export type SoundEvent = typeof SOUND_EVENTS[number];

export const THEMES = ["tokyonight", "kanagawa-wave", "solarized-dark", "catppuccin"] as const;

const DAY_MS = 86_400_000;

/** In US dollars for a million tokens. */
export interface ModelPrice {
  input: number;
  output: number;
  cacheRead: number | undefined;
  cacheWrite: number | undefined;
}

export interface Config {
  defaultAgent?: string | undefined;
  /** A path or `system:NAME`. Empty means silence, and undefined the system's default sound. */
  sounds: Partial<Record<SoundEvent, string | undefined>>;
  isMuted?: boolean | undefined;
  hasDesktopNotifications?: boolean | undefined;
  notifyCommand?: string | undefined;
  /** Put before each chat message. */
  defaultPrompt?: string | undefined;
  toolsets?: string[] | undefined;
  theme: typeof THEMES[number];
  /** How long a finished agent is shown in the dashboard. `keptForMs` is how long `gc` keeps it. */
  shownForMs: number;
  keptForMs: number;
  /** How long an agent is at rest before it is put to sleep. */
  sleepAfterMs: number;
  /** How long a pool may be silent before its work is started elsewhere. */
  lostAfterMs: number;
  /** What an agent may do to other agents. */
  leads: { mayApprove: boolean; mayCrossProjects: boolean; maxPanes: number; maxDepth: number };
  /** The built-in declarations and the user's. */
  declarations: readonly Declaration[];
  /** The user's own prices, by the model's name in lower case. */
  prices: ReadonlyMap<string, ModelPrice>;
  /** A warning for each unknown key. */
  warnings: readonly string[];
}

export const DEFAULT_CONFIG: Config = {
  sounds: {},
  theme: "tokyonight",
  shownForMs: 7 * DAY_MS,
  keptForMs: 30 * DAY_MS,
  sleepAfterMs: Infinity,
  lostAfterMs: 120_000,
  leads: { mayApprove: false, mayCrossProjects: false, maxPanes: 32, maxDepth: 2 },
  declarations: DECLARED,
  prices: new Map(),
  warnings: [],
};
