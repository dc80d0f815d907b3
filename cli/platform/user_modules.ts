// Loading the user's own code, which is the one thing that cannot be in the bundle.
import { registerHooks } from "node:module";
import { pathToFileURL } from "node:url";
import { messageOf } from "./errors.ts";
import { brokenFile } from "./fields.ts";

/** Lets the user's modules import `specifier` with nothing installed. */
export function provideModule(specifier: string, source: string): void {
  const url = `file:///provided/${specifier}.js`;
  registerHooks({
    resolve: (asked, context, next) => asked === specifier ? { url, shortCircuit: true } : next(asked, context),
    load: (asked, context, next) =>
      asked === url ? { format: "module", source, shortCircuit: true } : next(asked, context),
  });
}

export async function importUserModule(path: string): Promise<Record<string, unknown>> {
  try {
    return await import(pathToFileURL(path).href);
  } catch (error) {
    throw brokenFile(`${path} cannot be loaded: ${messageOf(error)}`);
  }
}
