import * as z from "zod/mini";
import type { Context } from "./context.ts";
import type { View } from "./view.ts";

/** How an operation's input is written on the command line. Every other input is a `--flag`. */
export interface CommandLine<Key extends string> {
  /** Inputs given as arguments, in order. */
  arguments?: readonly Key[];
  /** The input that takes the remaining arguments, joined by spaces. `-` reads it from stdin. */
  text?: Key;
  /** The input that takes whatever follows `--`. */
  passthrough?: Key;
  /** The input that takes a program and its arguments. It starts at the first plain word, so `--` may be left out. */
  program?: Key;
  /** Beside `program`: a flag that takes a folder, and means the current one when it stands alone. */
  optionalFolder?: Key;
  /** Inputs that are not offered, since another command does their job. */
  omits?: readonly Key[];
  shortFlags?: Readonly<Record<string, Key>>;
  examples?: readonly string[];
}

/** How an operation differs as an MCP tool. Its `target` is always called `pane` there. */
export interface ToolForm<Key extends string> {
  /** What a model needs to know, in place of `details`. */
  details?: string;
  /** Inputs that are not offered. */
  omits?: readonly Key[];
  renames?: Readonly<Partial<Record<Key, string>>>;
  /** Inputs that the command line can do without, but a tool call cannot. */
  requires?: readonly Key[];
  /** Arguments that are accepted and ignored. */
  ignores?: Readonly<Record<string, z.ZodMiniType>>;
  /** It can take long, and so has a `timeout`. */
  blocks?: boolean;
  /** It enforces its own deadline, so the server applies none. */
  keepsOwnTime?: boolean;
  /** Its exit code is another program's, and so no failure of the tool. */
  passesOnExitCode?: boolean;
  /** Its text is what a person would see, rather than JSON. */
  showsView?: boolean;
}

/** A command that a person at a terminal can run next, with one key. */
export interface Offer {
  key: string;
  label: string;
  words: readonly string[];
  /** Asks this first, and adds the answer as the last word. */
  question?: string;
}

/** The one definition from which the command line, the MCP tool, the run log and the reference are made. */
export interface Operation<Shape extends z.core.$ZodShape = z.core.$ZodShape, Result extends object = object> {
  effect: "read" | "write" | "destructive";
  /** More than the catalogue's summary says, for help and the reference. */
  details?: string;
  /** An operation with `timeout` among its inputs enforces the deadline itself. */
  input: z.ZodMiniObject<Shape>;
  /** It holds something that would outlive the process, so a surface that is told to stop aborts it and waits. */
  needsCleanUp?: boolean;
  commandLine?: CommandLine<NoInfer<keyof Shape & string>>;
  tool?: ToolForm<NoInfer<keyof Shape & string>>;
  run(context: Context, input: z.output<z.ZodMiniObject<Shape>>): Result | Promise<Result>;
  present(result: Result): View;
  /** The exit code, for an operation whose result can be a failure. */
  exitCode?(result: Result): number;
  offers?(result: Result): readonly Offer[];
  /** A tmux target to show the person afterwards, if there is one at a terminal. */
  focus?(result: Result): string | undefined;
}

export function defineOperation<Shape extends z.core.$ZodShape, Result extends object>(
  operation: Operation<Shape, Result>,
): Operation<Shape, Result> {
  return operation;
}

export function described<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  // A description belongs to the schema itself, so one that is used twice needs a copy.
  const own = z.globalRegistry.has(schema) ? schema.clone() : schema;
  z.globalRegistry.add(own as z.ZodMiniType, { description });
  return own;
}

const COMMAND_LINE_ONLY = new WeakSet<object>();

/** Marks an input that grants trust, or never ends, so that the web API refuses it. */
export function commandLineOnly<Schema extends z.ZodMiniType>(schema: Schema): Schema {
  COMMAND_LINE_ONLY.add(schema);
  return schema;
}

export function isCommandLineOnly(schema: object): boolean {
  return COMMAND_LINE_ONLY.has(schema);
}

export function optionalText(description: string): z.ZodMiniOptional<z.ZodMiniString<string>> {
  return described(z.optional(z.string()), description);
}

export function toggle(description: string): z.ZodMiniOptional<z.ZodMiniBoolean<boolean>> {
  return described(z.optional(z.boolean()), description);
}

export function count(fallback: number, description: string): z.ZodMiniDefault<z.ZodMiniNumberFormat> {
  return described(z._default(z.int().check(z.positive()), fallback), `${description} (default ${fallback})`);
}
