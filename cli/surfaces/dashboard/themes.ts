import type { Tone } from "../../platform/view.ts";
import type { Config } from "../../settings/defaults.ts";

export type Theme = Readonly<Record<Tone | "accent" | "background" | "selection", number>>;

/** The colours are those of the palettes that the themes are named after. */
// deno-fmt-ignore
export const THEMES: Readonly<Record<Config["theme"], Theme>> = {
  "tokyonight": {
    background: 0x1a1b26, selection: 0x283457, plain: 0xc0caf5, quiet: 0x737aa2, accent: 0xbb9af7,
    busy: 0x7aa2f7, attention: 0xe0af68, good: 0x9ece6a, bad: 0xf7768e,
  },
  "kanagawa-wave": {
    background: 0x1f1f28, selection: 0x223249, plain: 0xdcd7ba, quiet: 0x938aa9, accent: 0x957fb8,
    busy: 0x7e9cd8, attention: 0xe6c384, good: 0x98bb6c, bad: 0xff5d62,
  },
  "solarized-dark": {
    background: 0x002b36, selection: 0x073642, plain: 0x93a1a1, quiet: 0x657b83, accent: 0x2aa198,
    busy: 0x268bd2, attention: 0xb58900, good: 0x859900, bad: 0xdc322f,
  },
  "catppuccin": {
    background: 0x1e1e2e, selection: 0x45475a, plain: 0xcdd6f4, quiet: 0x9399b2, accent: 0xcba6f7,
    busy: 0x89b4fa, attention: 0xf9e2af, good: 0xa6e3a1, bad: 0xf38ba8,
  },
};
