// The programs of a dispatch: from a command line at its start, and from its stored settings afterwards.
import type { Allowance } from "../agents/allowance.ts";
import { LOCAL } from "../hosts/host_status.ts";
import { type Context, derive } from "../platform/context.ts";
import { refusal, usageError } from "../platform/errors.ts";
import { MASK, withoutForgeTokens, withoutSecrets } from "../platform/secrets.ts";
import { agentLineOf } from "../pools/agent_line.ts";
import type { AgentLine } from "../pools/protocol.ts";
import { loadConfig } from "../settings/config.ts";
import { loginOf } from "../sessions/login.ts";
import { agentsIn, resolveAgents } from "../terminal/windows/agent_lists.ts";
import { programFor } from "../terminal/windows/inputs.ts";
import { type Program, withAllowance, withoutForgeLogin } from "../terminal/windows/program.ts";
import { requireReviewer } from "./review/review.ts";
import type { Settings, StoredMember } from "./settings.ts";

/** The programs of the agents and the reviewer, by label. */
export type Team = ReadonlyMap<string, Program>;

/** Command lines as they were given, by label. They can hold secrets, and so are never stored. */
export type Lines = Readonly<Record<string, string>>;

const MASKED_ASSIGNMENT = new RegExp(`(?<=^(?:\\w+=\\S* +)*)(\\w+)=(["']?)${RegExp.escape(MASK)}\\2 +`, "g");

export function worksHere({ pools }: Pick<Settings, "pools">): boolean {
  return pools?.some(({ name }) => name === LOCAL) ?? true;
}

/** Undefined for a run with no pool but this machine. */
export async function agentLinesOf(
  context: Context,
  { agents, allow, pools = [] }: Settings,
  lines: Lines,
): Promise<Map<string, AgentLine> | undefined> {
  if (pools.every(({ name }) => name === LOCAL)) return undefined;
  const { declarations } = await loadConfig(context);
  return new Map(
    agents.map((
      member,
    ) => [member.label, agentLineOf(lines[member.label] ?? lineOf(context, member), declarations, allow ?? undefined)]),
  );
}

export async function chooseTeam(
  context: Context,
  { agents, reviewer, allow, pools }: Pick<Settings, "pools"> & {
    agents: readonly string[];
    reviewer?: string | undefined;
    allow?: Allowance | undefined;
  },
  cwd: string,
): Promise<Pick<Settings, "agents" | "reviewer"> & { team: Team; lines: Lines }> {
  const workers = agentsIn(agents);
  if (workers.length === 0) throw usageError("No agent is given", "For example: --agents claude,codex");
  if (reviewer?.trim() === "") throw usageError("The reviewer is empty", "Name an agent, or leave out --reviewer.");
  const lines = [...workers, ...(reviewer ? [reviewer] : [])];
  const isElsewhere = (at: number): boolean => at < workers.length && !worksHere({ pools });
  const members = (await resolveAgents(context, lines, { cwd, isElsewhere })).map(({ label, program: found }, at) => {
    const program = withoutForgeLogin(found);
    const line = lines[at] as string;
    if (at === workers.length) requireReviewer(program);
    const stored: StoredMember = {
      label,
      login: loginOf(program),
      line: withoutSecrets(line),
      settings: program.record.settings,
    };
    return { label, line, stored, program: at < workers.length ? withAllowance(program, allow) : program };
  });
  return {
    agents: members.slice(0, workers.length).map(({ stored }) => stored),
    reviewer: members[workers.length]?.stored ?? null,
    team: new Map(members.map(({ label, program }) => [label, program])),
    lines: Object.fromEntries(members.map(({ label, line }) => [label, line])),
  };
}

/** A secret that the line set as a variable is taken from the caller's own, unless that is their login to a forge. */
function lineOf(context: Context, { label, line }: StoredMember): string {
  const env = withoutForgeTokens(context.env);
  const usable = line.replace(MASKED_ASSIGNMENT, (assignment, name) => env[name] === undefined ? assignment : "");
  if (!new RegExp(`[ =:"']${RegExp.escape(MASK)}`).test(usable)) return usable;
  throw refusal(
    "secret_not_stored",
    `A secret in the command line of ${label} was not stored: ${line}`,
    "Set that variable and try again, or repeat the whole `agentgrid dispatch` command, which carries on too.",
  );
}

export async function storedTeam(
  context: Context,
  { agents, reviewer, allow, root, pools }: Settings,
  lines: Lines,
): Promise<Team> {
  const team = new Map<string, Program>();
  for (const member of [...agents, ...(reviewer ? [reviewer] : [])]) {
    const own = derive(context, { env: { ...context.env, ...member.settings } });
    const isElsewhere = member !== reviewer && !worksHere({ pools });
    const found = await programFor(own, {
      agent: lines[member.label] ?? lineOf(context, member),
      cwd: root,
      isElsewhere,
    });
    const program = withoutForgeLogin(found);
    team.set(member.label, member === reviewer ? program : withAllowance(program, allow ?? undefined));
  }
  return team;
}
