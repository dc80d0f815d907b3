// Validates the files that people edit. Operation inputs use zod; files do not, because they need what zod lacks: an
// error that names its line, keys in any case or spelling, a warning with a suggestion for an unknown key, and each
// key's own spelling, so that an edit changes it in place. Start-up time is a lesser reason: zod's unions, records and
// transforms take longer to load than this file, and `send` and grid creation read config.json if there is one.

import { AgentgridError } from "./errors.ts";
import { closest } from "./suggest.ts";

/** The most warnings for one object, since finding each key's line parses the file again. */
const MAX_WARNINGS = 10;

/** How deep a settings file may nest, in JSON or in YAML. */
export const MAX_NESTING = 64;

export type KeyPath = readonly (string | number)[];

/** The file that values came from, for error messages. */
export interface Origin {
  name: string;
  lineOf(path: KeyPath): number | undefined;
}

export function brokenFile(message: string): AgentgridError {
  return new AgentgridError("bad_file", message, { hint: "Mend it and try again. It was not changed." });
}

/** A hint to append to a parse error, if the text has a code fence or a no-break space from being copied and pasted. */
export function pasteHint(text: string, line: number): string {
  if (/^\s*```/.test(text)) return ". Take out the ``` lines around it";
  return text.split(/\r\n?|\n/, line).at(-1)?.includes("\u00a0") ? ". That line has a no-break space" : "";
}

/** `default_agent`, `defaultAgent` and `Default-Agent` are one key. */
export function normalizeKey(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

function hasNul(value: unknown): boolean {
  return typeof value === "string" && value.includes("\0");
}

/** Reads an object from a file. A value of the wrong kind is an error that gives its file and line; null is no value. */
export class Fields {
  readonly values: Readonly<Record<string, unknown>>;
  readonly #origin: Origin;
  readonly #path: KeyPath;
  #isMap = false;
  #spellings: Map<string, string[]> | undefined;

  constructor(values: unknown, origin: Origin, path: KeyPath = []) {
    this.#origin = origin;
    this.#path = path;
    if (typeof values !== "object" || values === null || Array.isArray(values)) {
      throw this.fault(undefined, "must be an object, with keys and values");
    }
    this.values = values as Record<string, unknown>;
  }

  /** The key as this file spells it, if it has it. */
  spelling(key: string): string | undefined {
    if (Object.hasOwn(this.values, key) && this.#isMap) return key;
    this.#spellings ??= Map.groupBy(Object.keys(this.values), normalizeKey);
    const [found, other] = this.#spellings.get(normalizeKey(key)) ?? [];
    if (other !== undefined) throw this.#faultAt([other], `and "${found}" are the same key; keep one`);
    return found;
  }

  fault(key: string | undefined, cause: string): AgentgridError {
    return this.#faultAt(key === undefined ? [] : [this.spelling(key) ?? key], cause);
  }

  any(key: string): unknown {
    const own = this.spelling(key);
    return own === undefined ? undefined : this.values[own] ?? undefined;
  }

  text(key: string): string | undefined {
    const value = this.any(key);
    if (typeof value === "number") return String(value);
    return this.#checked(key, value, typeof value === "string", "text");
  }

  flag(key: string): boolean | undefined {
    const value = this.any(key);
    return this.#checked(key, value, typeof value === "boolean", "true or false");
  }

  count(key: string): number | undefined {
    const value = this.any(key);
    return this.#checked(key, value, Number.isInteger(value) && Number(value) >= 0, "a whole number");
  }

  /** One text by itself counts as a list of one. */
  texts(key: string): string[] | undefined {
    const value = this.any(key);
    if (typeof value === "string") return [this.text(key) as string];
    const isTexts = Array.isArray(value) && value.every((item) => typeof item === "string");
    return this.#checked(key, value, isTexts, "a list of texts");
  }

  object(key: string): Fields | undefined {
    const value = this.any(key);
    return value === undefined
      ? undefined
      : new Fields(value, this.#origin, [...this.#path, this.spelling(key) ?? key]);
  }

  /** An object whose keys are names of the user's own, so that `a-b` and `ab` may both be there. */
  map(key: string): Fields | undefined {
    const fields = this.object(key);
    if (fields) fields.#isMap = true;
    return fields;
  }

  objects(key: string): Fields[] | undefined {
    const value = this.any(key);
    const items = this.#checked<unknown[]>(key, value, Array.isArray(value), "a list");
    return items?.map((item, at) => new Fields(item, this.#origin, [...this.#path, this.spelling(key) ?? key, at]));
  }

  /** Returns a warning for each key that is not in `keys` or `unused`, and is not a comment. */
  unknownKeyWarnings(keys: readonly string[], unused: readonly string[] = []): string[] {
    return this.#unknownKeys([...keys, ...unused]).slice(0, MAX_WARNINGS).map((key) =>
      this.#unknown(key, keys).message
    );
  }

  /** Throws at the first unknown key, for a file in which ignoring a mistyped key would do harm. */
  refuseUnknownKeys(keys: readonly string[], unused: readonly string[] = []): void {
    const [unknownKey] = this.#unknownKeys([...keys, ...unused]);
    if (unknownKey !== undefined) throw this.#unknown(unknownKey, keys);
  }

  #unknownKeys(keys: readonly string[]): string[] {
    const known = keys.map(normalizeKey);
    return Object.keys(this.values).filter((key) => !/^([$_#]|\/\/)/.test(key) && !known.includes(normalizeKey(key)));
  }

  /** Names the key that was probably meant, or else all of them. */
  #unknown(key: string, keys: readonly string[]): AgentgridError {
    const known = keys.map(normalizeKey);
    const [, outer = "", inner] = /^([^.]+)\.(.+)/.exec(key) ?? [];
    if (known.includes(normalizeKey(outer))) {
      return this.#faultAt([key], `is not a key here. Write it as "${outer}": { "${inner}": … }`);
    }
    const meant = keys[known.indexOf(closest(normalizeKey(key), known) ?? "")];
    return this.#faultAt(
      [key],
      `is not a key here. ${meant ? `Did you mean "${meant}"?` : `There are: ${keys.join(", ")}`}`,
    );
  }

  #checked<T>(key: string, value: unknown, isRight: boolean, kind: string): T | undefined {
    // No command line, path or variable can hold a NUL.
    if (Array.isArray(value) ? value.some(hasNul) : hasNul(value)) throw this.fault(key, "has a NUL character");
    if (value === undefined || isRight) return value as T | undefined;
    throw this.fault(key, `must be ${kind}`);
  }

  #faultAt(keys: KeyPath, cause: string): AgentgridError {
    const path = [...this.#path, ...keys];
    const line = this.#origin.lineOf(path) ?? this.#origin.lineOf(this.#path);
    const name = path.map((key) => typeof key === "number" ? `[${key}]` : `.${key}`).join("").replace(/^\./, "");
    return brokenFile(`${this.#origin.name}${line ? `, line ${line}` : ""}: ${name ? `"${name}"` : "it"} ${cause}`);
  }
}
