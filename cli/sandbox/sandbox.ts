import type { Output } from "../platform/context.ts";
import type { Tree } from "./upload.ts";

export type Variables = Readonly<Record<string, string>>;

/** What a back end provides. Lines run in the sandbox's work folder, and all but `destroy` stop on the abort signal. */
export interface Sandbox {
  readonly id: string;
  upload(tree: Tree): Promise<void>;
  /** Runs a line of bash, and gives its exit code. */
  run(line: string, variables: Variables, output: Output): Promise<number>;
  /** Like `run`, for a line whose stdout has to arrive byte for byte. */
  fetch(line: string, output: Output): Promise<number>;
  destroy(): Promise<void>;
}
