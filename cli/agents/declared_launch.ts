import { namesIn, readText, statOf, typedPath } from "../platform/files.ts";
import { isConversationId } from "./arguments.ts";
import type { Declaration } from "./declared.ts";
import type { Place } from "./probe.ts";

/** Linux refuses an argument of 128 KB, and a character takes up to three bytes. */
const PROMPT_ARGUMENT_LENGTH = 40_000;

function fill(template: string, values: Readonly<Record<string, string | undefined>>): string {
  return template.replace(/\{(id|prompt|prompt_file|folder)\}/g, (_, name) => values[name] ?? "");
}

/** The user's own arguments go after a subcommand, and before the rest. */
function merge(
  template: readonly string[],
  own: readonly string[],
  values: Record<string, string | undefined>,
): string[] {
  const at = [...template, "-"].findIndex((word) => /^-|\{/.test(word));
  const rest = at > 0 && own[0] === template[0] ? own.slice(1) : own;
  return [...template.slice(0, at), ...rest, ...template.slice(at).map((word) => fill(word, values))];
}

/** The word before the id, by which an agent is told which conversation to be in. */
function idLeads({ startArgs = [], resumeArgs = [] }: Declaration): string[] {
  return [startArgs, resumeArgs].flatMap((args) => args[args.findIndex((word) => word.includes("{id}")) - 1] ?? []);
}

/** Where the user's own arguments take the conversation in hand, with the id if they give one. */
function ownChoice(declaration: Declaration, own: readonly string[]): { id: string | undefined } | undefined {
  const leads = idLeads(declaration);
  const words = own.flatMap((word) => word.startsWith("--") ? word.split(/=(.*)/s, 2) : word);
  const at = words.findIndex((word) => leads.includes(word));
  const id = words[at + 1];
  if (at >= 0) return { id: declaration.resumeArgs?.includes("{id}") && isConversationId(id) ? id : undefined };
  const isSubcommand = /^[a-z]+$/.test(own[0] ?? "") && !declaration.takesFiles &&
    own[0] !== declaration.startArgs?.[0];
  return isSubcommand || words.some((word) => /^--(resume|continue)$/.test(word)) ? { id: undefined } : undefined;
}

/** Whether its first prompt's text is on its command line. Only a user's own declaration can ask for that. */
export function showsPrompt({ promptArgs = [] }: Declaration): boolean {
  return promptArgs.some((word) => word.includes("{prompt}"));
}

export function takesPromptArgument(declaration: Declaration, own: readonly string[], prompt: string): boolean {
  // Agents would read such a first character as a flag, or as a file to attach.
  const fits = !showsPrompt(declaration) || (/^[^-@]/.test(prompt) && prompt.length <= PROMPT_ARGUMENT_LENGTH);
  return fits && declaration.promptArgs !== undefined && !/^[a-z]+$/.test(own[0] ?? "") &&
    !ownChoice(declaration, own);
}

/** The user's own arguments less any first prompt, which must not be given again. */
export function withoutPrompt(
  { promptArgs = [], startArgs = [], promptFlags = [], takesPromptWord }: Declaration,
  own: readonly string[],
): string[] {
  const at = promptArgs.findIndex((word) => /^\{prompt(_file)?\}$/.test(word));
  const lead = promptArgs[at - 1] ?? "";
  const isByFlag = lead.startsWith("-") && !startArgs.includes(lead);
  const flags = [...promptFlags, ...(isByFlag ? [lead] : [])];
  const isByWord = takesPromptWord || (at >= 0 && !isByFlag);
  // A flag that the declaration itself passes with no value takes none.
  const switches = ["--", lead, ...startArgs.slice(-1)];
  const isValue = (index: number): boolean =>
    /^-[^=]+$/.test(own[index - 1] ?? "") && !switches.includes(own[index - 1] ?? "");
  return own.filter((word, index) => {
    if (flags.includes(word.split("=", 1)[0] ?? "") || flags.includes(own[index - 1] ?? "")) return false;
    if (word.startsWith("-") || isValue(index)) return true;
    return !isByWord && (flags.length === 0 || !/\s/.test(word));
  });
}

/** Whether a prompt takes such an agent to another conversation, whose id it does not tell. */
export function leavesConversation(prompt: string): boolean {
  return /^\s*\/(new|clear|reset|resume|fork|branch|continue)(\s|$)/i.test(prompt);
}

export interface DeclaredRequest {
  args: readonly string[];
  folder: string;
  prompt?: string | undefined;
  /** Where the first prompt is to be written, for an agent that reads it from a file. */
  promptFile: string;
  resume?: string | undefined;
}

export function launchDeclared(
  declaration: Declaration,
  { args, folder, prompt, promptFile, resume }: DeclaredRequest,
): { args: string[]; conversation?: string | undefined } {
  const chosen = ownChoice(declaration, args);
  if (chosen) return { args: [...args], conversation: chosen.id };
  const { startArgs = [], promptArgs, resumeArgs } = declaration;
  const template = (resume ? resumeArgs : prompt ? promptArgs : undefined) ?? startArgs;
  const id = resume ?? (template.some((word) => word.includes("{id}")) ? crypto.randomUUID() : undefined);
  return { args: merge(template, args, { id, prompt, prompt_file: promptFile, folder }), conversation: id };
}

function matches(pattern: string): string[] {
  const [before, after] = pattern.split(/\/\*\/(.*)/s, 2);
  if (after !== undefined) return namesIn(before ?? "").flatMap((name) => matches(`${before}/${name}/${after}`));
  return statOf(pattern)?.isFile ? [pattern] : [];
}

/** Whether a conversation's transcript is there and holds a message; undefined where we do not know where it is. */
export function hasMessages(
  { transcript, messageMark = "" }: Declaration,
  { id, folder, cwd, settings }: Place & { id: string; folder: string },
): boolean | undefined {
  if (!transcript) return undefined;
  const paths = transcript.flatMap((template) => {
    const [, variable, rest = template] = /^\$(\w+)(.*)/s.exec(template) ?? [];
    const start = variable ? settings[variable] : "";
    return start === undefined ? [] : matches(typedPath(start + fill(rest, { id, folder }), cwd, settings.HOME));
  });
  return paths
    .some((path) => Boolean(statOf(path)?.size) && readText(path)?.includes(messageMark));
}
