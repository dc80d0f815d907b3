import { type Declaration, overridesAdapter } from "../agents/declared.ts";
import { ADAPTERS } from "../agents/registry.ts";
import { isTestedOverAcp, testedVersionOf } from "../agents/tested.ts";
import type { Context } from "../platform/context.ts";
import { findProgram } from "../platform/files.ts";
import { splitWords } from "../platform/shell.ts";
import { loadConfig } from "../settings/config.ts";
import { DEFAULT_CONFIG } from "../settings/defaults.ts";

export interface KnownAgent {
  name: string;
  title: string;
  installed: boolean;
  path: string | null;
  install: string | null;
  /** Its real CLI is run by our own tests. */
  tested: boolean;
  /** The version that they run. */
  tested_version: string | null;
  /** It is driven over the Agent Client Protocol. */
  acp: boolean;
  /** It is declared or changed in config.json. */
  custom: boolean;
  /** Where its status comes from. */
  status: "signals" | "screen" | "process";
  /** The best `delivery` that a prompt to it can have. */
  delivery: "confirmed" | "typed";
  resumes: boolean;
}

function programOf({ command }: Pick<Declaration, "command">, home: string | undefined): string {
  return splitWords(command, home)?.find((word) => !/^\w+=/.test(word)) ?? "";
}

export async function knownAgents(context: Context): Promise<KnownAgent[]> {
  const { env, cwd } = context;
  const { declarations } = await loadConfig(context);
  const located = (program: string): Pick<KnownAgent, "installed" | "path"> => {
    const path = findProgram(program, env.PATH, cwd) ?? null;
    return { installed: path !== null, path };
  };
  const full = { tested: true, status: "signals", delivery: "confirmed", resumes: true } as const;
  const adapted = ADAPTERS.filter(({ name }) => !declarations.some((declaration) => declaration.name === name))
    .map(({ name, title, installCommand: install }) => ({
      name,
      title,
      ...located(name),
      install,
      custom: false,
      acp: false,
      ...full,
    }));
  const declared = declarations.map((declaration): Omit<KnownAgent, "tested_version"> => {
    const { name, title, install, rules, startArgs, resumeArgs } = declaration;
    const program = programOf(declaration, env.HOME);
    const adapter = ADAPTERS.find((adapter) => adapter.name === program.split("/").at(-1));
    const common = {
      name,
      title,
      ...located(program),
      custom: !DEFAULT_CONFIG.declarations.includes(declaration),
      acp: Boolean(declaration.isAcp),
    };
    if (declaration.isAcp) {
      return { ...common, install: install ?? null, ...full, tested: isTestedOverAcp(declaration) };
    }
    if (adapter && !overridesAdapter(declaration, adapter.name)) {
      return { ...common, install: install ?? adapter.installCommand, ...full };
    }
    const resumes = resumeArgs !== undefined && (startArgs ?? []).some((word) => word.includes("{id}"));
    return {
      ...common,
      install: install ?? null,
      tested: false,
      status: rules?.length ? "screen" : "process",
      delivery: "typed",
      resumes,
    };
  });
  return [...adapted, ...declared]
    .map((agent) => ({ ...agent, tested_version: agent.tested && testedVersionOf(agent.install) || null }));
}
