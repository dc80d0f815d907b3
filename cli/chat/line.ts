// Parses a line of chat, for both the console and the web app. It is pure, and imports nothing.

/** Each command, how it is written after its name, and what it does. */
export const CHAT_COMMANDS = {
  "send": ["TARGET TEXT", "The same as @TARGET TEXT"],
  "send-all": ["TEXT", "The same as @all TEXT"],
  "broadcast": ["TEXT", "The same as @all TEXT"],
  "list": ["", "Show the agents"],
  "create": ["[NAME]", "Add an agent"],
  "close": ["TARGET", "Close panes"],
  "rename": ["TARGET NAME", "Label a pane"],
  "answer": ["TARGET ANSWER", "Answer its dialog: an option, your own words, or no and a reason"],
  "return": ["TARGET", "Press Enter, unless that would choose an option"],
  "clear": ["TARGET", "Stop the turn; //clear is the agent's own /clear"],
  "interrupt": ["TARGET", "Stop the turn"],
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

/** The names at the start of some text, and the rest. Undefined if one is not well formed. With `isBare`, the first needs no @. */
function takeTargets(text: string, isBare = false): { targets: string[]; rest: string } | undefined {
  const targets: string[] = [];
  let at = 0;
  for (let isDue = isBare && text !== ""; isDue || text[at] === "@";) {
    NAME.lastIndex = at;
    const [, double, single, plain, comma] = NAME.exec(text) ?? [];
    const name = (double ?? single ?? plain)?.trim();
    if (!name) return undefined;
    targets.push(name);
    [at, isDue] = [NAME.lastIndex, comma !== undefined];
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

const BAD_NAME = error('A name after @ is missing, or its quote is not closed. For example: @"My Pane" hello');

export function parseChatLine(line: string): ChatLine {
  const lead = takeTargets(line.trim());
  if (!lead) return BAD_NAME;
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
  const { targets, rest } = (lead.targets.length > 0 ? { ...lead, rest: after } : takeTargets(after, true)) ?? {};
  if (!targets || rest === undefined) return BAD_NAME;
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
  const isAtHead = sign !== undefined &&
    /^(\/[a-z-]+ +)?$/i.test(takeTargets(before.trimStart().replace(/,$/, " "))?.rest ?? "-");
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
