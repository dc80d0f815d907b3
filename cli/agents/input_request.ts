// What an agent asks of a person, whichever agent it is and however it shows it.

export interface RequestOption {
  /** What `answer` takes: the dialog's own number where it has one, or else a word. */
  id: string;
  label: string;
  description: string | null;
  /** `allow` grants this one call. `allow_more` grants later ones too, or changes a mode. */
  effect: "allow" | "allow_more" | "refuse" | null;
  /** The dialog's cursor is on it, so Enter would choose it. */
  is_selected: boolean;
  /** Null unless several may be chosen, and the screen shows this one. */
  is_checked: boolean | null;
}

export interface InputRequest {
  /** Names this one question. Another question, or this one after any answer, has another id. */
  id: string;
  /** `permission` is for a tool call or a plan, and `other` for trust, menus and all else. */
  kind: "permission" | "question" | "other";
  question: string;
  tool: string | null;
  /** The command or the arguments, whole. If `source` is `screen`, it is only what the pane shows. */
  detail: string;
  source: "agent" | "screen";
  options: RequestOption[];
  /** The dialog has a field for an answer in words. */
  takes_text: boolean;
  /** A refusal can be followed by a reason. */
  takes_reason: boolean;
}

export const FROM_SCREEN = "This is read from its screen, which may not show all of it.";

/** The id of the option that ends a question with several answers. */
export const DONE = "done";

const YES = /^y(es)?$/i;
const NO = /^no?$/i;

export function isYes(word: string): boolean {
  return YES.test(word.trim());
}

export function isNo(word: string): boolean {
  return NO.test(word.trim());
}

/** The option that a word names exactly: by its id, by its whole label, or as `yes` or `no`. */
export function optionNamed({ options }: Pick<InputRequest, "options">, word: string): RequestOption | undefined {
  const name = word.trim().toLowerCase();
  const labelled = options.filter(({ label }) => label.toLowerCase() === name);
  const effect = isYes(name) ? "allow" : isNo(name) ? "refuse" : undefined;
  return options.find(({ id }) => id === name) ?? (labelled.length === 1 ? labelled[0] : undefined) ??
    options.findLast((option) => option.effect === effect);
}

export function lineOfOption({ id, label, description, is_checked }: RequestOption): string {
  const box = is_checked === null ? "" : is_checked ? "[x] " : "[ ] ";
  return `${/^\d/.test(id) ? `${id}. ` : ""}${box}${label}${description ? ` (${description})` : ""}`;
}
