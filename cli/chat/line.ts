// Parses a line of chat, for both the console and the web app. It is pure, and imports nothing.

/** Each command, how it is written after its name, and what it does. */
export const CHAT_COMMANDS = {
  "send": ["PANE TEXT", "The same as @PANE TEXT"],
  "send-all": ["TEXT", "The same as @all TEXT"],
  "broadcast": ["TEXT", "The same as @all TEXT"],
  "list": ["", "Show the agents"],
  "create": ["[NAME]", "Add an agent"],
  "close": ["PANE", "Close panes"],
  "rename": ["PANE NAME", "Label a pane"],
  "answer": ["PANE ANSWER", "Answer its dialog: an option, your own words, or no and a reason"],
  "return": ["PANE", "Press Enter, unless that would choose an option"],
  "clear": ["PANE", "Stop the turn; //clear is the agent's own /clear"],
  "interrupt": ["PANE", "Stop the turn"],
  "help": ["", "Show this"],
} as const;

export type ChatLine =
  | { action: "send"; targets: string[]; text: string }
  | { action: "close" | "return" | "interrupt" | "list"; targets: string[] }
  | { action: "answer"; targets: [string]; text: string }
  | { action: "rename"; targets: [string]; name: string }
  | { action: "create"; name: string | undefined }
  | { action: "help" }
  | { action: "error"; message: string };

/**
 * A name, quoted or not. A comma directly after it leads to another name; a comma or colon before a space is
 * punctuation.
 */
const NAME = /@?(?:["“]([^"”]*)["”]|'([^']*)'|([^\s,"“'@][^\s,]*?))(?:(,)(?=\S)|[,:]?(?:\s+|$))/y;

function error(message: string): ChatLine {
  return { action: "error", message };
}

interface Taken {
  targets: string[];
  rest: string;
}

const BAD_NAME = 'A name after @ is missing, or its quote is not closed. For example: @"My Pane" hello';
const AFTER_NAME = /(,)(?=\S)|[,:]?(?:\s+|$)/y;

function isLabel(name: string, labels: readonly string[]): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase());
}

/** The readings of the name at a position: each label with spaces that is written there, and the name by itself. */
function namesAt(
  text: string,
  at: number,
  labels: readonly string[],
): { name: string; end: number; hasComma: boolean }[] {
  const start = at + Number(text[at] === "@");
  const spaced = labels.filter((label) => /\s/.test(label)).flatMap((label) => {
    const name = text.slice(start, start + label.length);
    AFTER_NAME.lastIndex = start + label.length;
    const after = isLabel(name, [label]) && AFTER_NAME.exec(text);
    return after ? { name, end: AFTER_NAME.lastIndex, hasComma: after[1] !== undefined } : [];
  });
  NAME.lastIndex = at;
  const [, double, single, plain, comma] = NAME.exec(text) ?? [];
  const name = (double ?? single ?? plain)?.trim();
  const isOne = name && (spaced.length === 0 || isLabel(name, labels));
  return [...isOne ? [{ name, end: NAME.lastIndex, hasComma: comma !== undefined }] : [], ...spaced];
}

/** The names at the start of some text and the rest, or what is wrong. With `isBare`, the first needs no @. */
function takeTargets(text: string, labels: readonly string[], isBare = false): Taken | string {
  const targets: string[] = [];
  let at = 0;
  for (let isDue = isBare && text !== ""; isDue || text[at] === "@";) {
    const [one, other] = namesAt(text, at, labels);
    if (!one) return BAD_NAME;
    if (other && other.end !== one.end) {
      return `That could be for ${one.name} or for ${other.name}. Put the name in quotes`;
    }
    targets.push(one.name);
    const next = text[one.end] !== "@" && /,\s+$/.test(text.slice(at, one.end)) &&
      namesAt(text, one.end, labels).find(({ name }) => isLabel(name, labels));
    if (next && !/["“']/.test(text[one.end] ?? "")) {
      return `${next.name} could be a second name, or the first word. Put an @ before it, or leave out the comma`;
    }
    [at, isDue] = [one.end, one.hasComma || Boolean(next)];
  }
  return { targets: [...new Set(targets)], rest: text.slice(at) };
}

function message(targets: string[], text: string): ChatLine {
  if (targets.length === 0) return error("Say whom it is for: @all TEXT, or @NAME TEXT");
  return text === "" ? error("There is no text to send") : { action: "send", targets, text };
}

function unquoted(name: string): string {
  return name.replace(/^@/, "").replace(/^["“'](.*)["”']$/s, "$1").trim();
}

/** With the grid's `labels`, one that has a space needs no quotes. */
export function parseChatLine(line: string, labels: readonly string[] = []): ChatLine {
  const lead = takeTargets(line.trim(), labels);
  if (typeof lead === "string") return error(lead);
  if (lead.rest.startsWith("//")) return message(lead.targets, lead.rest.replace(/^\/(?=\/[a-z])/i, ""));
  const [whole = "", word = ""] = /^\/([a-z-]+)(?:\s+|$)/i.exec(lead.rest) ?? [];
  const command = word.toLowerCase();
  if (!Object.hasOwn(CHAT_COMMANDS, command)) return message(lead.targets, lead.rest);

  const after = lead.rest.slice(whole.length);
  if (command === "help") return { action: "help" };
  if (command === "send-all" || command === "broadcast") {
    return lead.targets.length > 0
      ? error(`/${command} is for everyone; leave out the names, or the command`)
      : message(["all"], after);
  }
  if (command === "create") return { action: "create", name: unquoted(after) || undefined };
  const taken = lead.targets.length > 0 ? { ...lead, rest: after } : takeTargets(after, labels, true);
  if (typeof taken === "string") return error(taken);
  const { targets, rest } = taken;
  if (command === "send") return message(targets, rest);
  if (command === "answer") {
    const [target, other] = targets;
    return target !== undefined && other === undefined && rest !== ""
      ? { action: "answer", targets: [target], text: rest }
      : error("Name one pane and the answer: @NAME /answer no");
  }
  if (command === "rename") {
    const [target, other] = targets;
    const isWhole = target !== undefined && other === undefined && unquoted(rest) !== "";
    return isWhole
      ? { action: "rename", targets: [target], name: unquoted(rest) }
      : error("Name one pane and its new label: /rename OLD NEW");
  }
  if (rest !== "") return error(`/${command} takes only names. For several, write @a,b /${command}`);
  if (targets.length === 0 && command !== "list") {
    return error(`Say whom it is for: @NAME /${command}, or @all /${command}`);
  }
  return { action: command === "clear" ? "interrupt" : command as "close" | "return" | "interrupt" | "list", targets };
}

/** What the end of a line could become: `partial` is the part that each of `choices` replaces. */
export function completeChatLine(line: string, labels: readonly string[]): { partial: string; choices: string[] } {
  const [partial = "", sign, start = ""] = /(?:^|(?<=[\s,]))([@/])("[^"]*|[^\s,"]*)$/.exec(line) ??
    /(?<=,)()("[^"]*|[^\s,"]*)$/.exec(line) ?? [];
  const before = line.slice(0, line.length - partial.length);
  const taken = takeTargets(before.trimStart().replace(/,$/, " "), labels);
  const isAtHead = sign !== undefined && typeof taken !== "string" && /^(\/[a-z-]+ +)?$/i.test(taken.rest);
  if (!isAtHead || (sign === "" && !before.includes("@"))) return { partial: "", choices: [] };
  const names = sign === "/" ? Object.keys(CHAT_COMMANDS) : ["all", ...labels];
  const choices = names.filter((name) => name.toLowerCase().startsWith(start.replace('"', "").toLowerCase()))
    .map((name) =>
      `${sign}${
        /^[^\s"'@“]\S*$/.test(name) && !name.endsWith(":") ? name : name.includes('"') ? `'${name}'` : `"${name}"`
      } `
    );
  return { partial, choices: [...new Set(choices)] };
}
