/** A key by its tmux name, such as `Up` or `C-c`; or text, which a paste gives whole. */
export type Key = { name: string } | { text: string; isPasted: boolean };

/** Escape and a key together are Alt and that key. With a letter, that means nothing here. */
const TOKEN = /\x1b\[200~([^]*?)\x1b\[201~|\x1b(\[[0-?]*[ -/]*[@-~]|O.|[ -\x7f\r])|[^]/gu;
const SEQUENCES: Readonly<Record<string, string>> = {
  A: "Up",
  B: "Down",
  C: "Right",
  D: "Left",
  H: "Home",
  F: "End",
  Z: "BTab",
  "1~": "Home",
  "3~": "DC",
  "4~": "End",
  "5~": "PageUp",
  "6~": "PageDown",
};
const CONTROLS: Readonly<Record<string, string>> = {
  "\r": "Enter",
  "\n": "Enter",
  "\t": "Tab",
  "\x1b": "Escape",
  "\x7f": "BSpace",
  "\b": "BSpace",
  "\x1b\r": "M-Enter",
  "\x1b\x7f": "M-BSpace",
};
const LONGEST_PASTE = 2_000_000;

/**
 * The keys in what a terminal has sent. `rest` is a paste that is not over: pass it again with what follows. `names`
 * gives some characters other names.
 */
export function parseKeys(input: string, names: typeof CONTROLS = {}): { keys: Key[]; rest: string } {
  const opened = input.lastIndexOf("\x1b[200~");
  const isOpen = opened >= 0 && !input.includes("\x1b[201~", opened);
  const keys = [...(isOpen ? input.slice(0, opened) : input).matchAll(TOKEN)].flatMap(
    ([all, pasted, sequence]): Key[] => {
      if (pasted !== undefined) return [{ text: pasted.replace(/\r\n?/g, "\n"), isPasted: true }];
      const control = all < " " ? `C-${String.fromCharCode(all.charCodeAt(0) + 96)}` : undefined;
      const name = names[all] ?? CONTROLS[all] ?? (sequence ? SEQUENCES[sequence.slice(1)] : control);
      return name ? [{ name }] : sequence ? [] : [{ text: all, isPasted: false }];
    },
  );
  // The end of an overlong paste is still looked for, so that none of it is taken for keys.
  const paste = isOpen ? input.slice(opened) : "";
  return { keys, rest: paste.length > LONGEST_PASTE ? paste.slice(0, LONGEST_PASTE - 6) + paste.slice(-6) : paste };
}

/** What a key is looked up by. Pasted text is no key at all. */
export function nameOf(key: Key): string {
  return "name" in key ? key.name : key.isPasted ? "" : key.text;
}
