import { namesIn, readText, statOf, typedPath } from "../platform/files.ts";
import type { Place } from "./adapter.ts";
import { isConversationId } from "./arguments.ts";
import type { Declaration } from "./declared.ts";

/** Linux refuses an argument of 128 KB, and a character takes up to three bytes. */
const PROMPT_ARGUMENT_LENGTH = 40_000;

function fill(template: string, values: Readonly<Record<string, string | undefined>>): string {
  return template.replace(/\{(id|prompt|folder)\}/g, (_, name) => values[name] ?? "");
}

/** The user's own arguments go after a subcommand, and before the rest. */
function merge(
  template: readonly string[],
  own: readonly string[],
  values: Record<string, string | undefined>,
): string[] {
  const at = [...template, "-"].findIndex((word) => /^-|\{/.test(word));
  return [...template.slice(0, at), ...own, ...template.slice(at).map((word) => fill(word, values))];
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
  const isSubcommand = /^[a-z]+$/.test(own[0] ?? "");
  return isSubcommand || words.some((word) => /^--(resume|continue)$/.test(word)) ? { id: undefined } : undefined;
}

export function takesPromptArgument(declaration: Declaration, own: readonly string[], prompt: string): boolean {
  // Agents would read such a first character as a flag, or as a file to attach.
  const isPlain = /^[^-@]/.test(prompt) && prompt.length <= PROMPT_ARGUMENT_LENGTH;
  return isPlain && declaration.promptArgs !== undefined && !ownChoice(declaration, own);
}

export interface DeclaredRequest {
  args: readonly string[];
  folder: string;
  prompt?: string | undefined;
  resume?: string | undefined;
}

export function launchDeclared(
  declaration: Declaration,
  { args, folder, prompt, resume }: DeclaredRequest,
): { args: string[]; conversation?: string | undefined } {
  const chosen = ownChoice(declaration, args);
  if (chosen) return { args: [...args], conversation: chosen.id };
  const { startArgs = [], promptArgs, resumeArgs } = declaration;
  const template = (resume ? resumeArgs : prompt ? promptArgs : undefined) ?? startArgs;
  const id = resume ?? (template.some((word) => word.includes("{id}")) ? crypto.randomUUID() : undefined);
  return { args: merge(template, args, { id, prompt, folder }), conversation: id };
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
  return matches(typedPath(fill(transcript, { id, folder }), cwd, settings.HOME))
    .some((path) => Boolean(statOf(path)?.size) && readText(path)?.includes(messageMark));
}
