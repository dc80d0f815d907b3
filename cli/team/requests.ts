// What a dropped file may ask for. Nothing reaches a shell, or a pane outside the team.
import rename from "../grids/name_operation.ts";
import { teamBrief } from "../launch/team_brief.ts";
import { type Context, derive } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Fields } from "../platform/fields.ts";
import { ProcessTable } from "../platform/processes/table.ts";
import { MASK } from "../platform/secrets.ts";
import { paneSession } from "../sessions/pane_session.ts";
import { startPaneSession } from "../sessions/start.ts";
import { loadConfig } from "../settings/config.ts";
import { checkLabel, firstFree, normalizeName } from "../terminal/panes/labels.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { gridOf } from "../terminal/panes/targets.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { resolveProgram, withTraits } from "../terminal/windows/program.ts";
import { commandLineLike, inModeOf } from "./inherited_launch.ts";
import { checkMail, PERSON, post, type Sender } from "./mail/post.ts";
import { storeMail } from "./mail/store.ts";

const COMMANDS = ["SEND", "BROADCAST", "CREATE", "CLOSE", "RENAME", "LIST", "STATUS"] as const;
const OURSELVES: Sender = { kind: "agentgrid", label: "agentgrid" };

export interface Request {
  command: typeof COMMANDS[number] | "DISPLAY";
  to: string;
  content: string;
  category: string | null;
  isVisible: boolean;
}

export function refusal(reason: string): AgentgridError {
  return new AgentgridError("bad_request", reason, { hint: "" });
}

export function senderIn(fields: Fields): string {
  const from = fields.text("from")?.trim();
  if (from) return from;
  throw fields.fault("from", "is missing");
}

export function requestIn(fields: Fields): Request {
  const type = fields.text("type")?.toLowerCase();
  if (type !== "ipc" && type !== "display") throw fields.fault("type", 'must be "ipc" or "display"');
  const command = type === "display"
    ? "DISPLAY"
    : COMMANDS.find((one) => one === fields.text("command")?.trim().toUpperCase());
  if (!command) throw fields.fault("command", `must be one of: ${COMMANDS.join(", ")}`);
  const metadata = fields.object("metadata");
  return {
    command,
    to: fields.text("to")?.trim() ?? "",
    content: fields.text("content") ?? "",
    category: metadata?.text("category")?.replace(/[\s\p{Cc}]+/gu, " ").slice(0, 50) ?? null,
    isVisible: metadata?.flag("visible") ?? true,
  };
}

/** The one member with a label or id. */
export function memberNamed(members: readonly AgentInfo[], name: string): AgentInfo {
  const [member, twin] = members.filter(({ label, record }) =>
    [normalizeName(label), record.id].includes(normalizeName(name).replace(/^@/, ""))
  );
  if (member && !twin) return member;
  if (member) throw refusal(`several agents are called "${member.label}"; give an id in its place`);
  throw refusal(
    `"${name.slice(0, 100)}" is not an agent of the team, which has ${members.map(({ label }) => label).join(", ")}`,
  );
}

function freeLabel(team: readonly AgentInfo[], text: string): string {
  const label = checkLabel(text);
  // A label is shown to other agents, and so is kept too short and plain to instruct them.
  if (!/^[\p{L}\p{N}][\p{L}\p{N} _./-]{0,39}$/u.test(label)) {
    throw refusal("a label has up to 40 letters, digits, spaces and dashes");
  }
  if (team.some((member) => normalizeName(member.label) === normalizeName(label))) {
    throw refusal(`there is a "${label}" already`);
  }
  return label;
}

/** Starts the team's first agent again, with its arguments and its variables. */
async function create(context: Context, team: readonly AgentInfo[], label: string): Promise<void> {
  const config = await loadConfig(context);
  const model = team.find(({ observation, endedAt }) => observation && endedAt === null)?.observation?.pane;
  if (!model) throw refusal("the team has no running agent to start another of");
  const { program: { command, cwd }, grid } = model.record;
  if (command.includes(MASK)) throw refusal("the team's command line has a secret, which is not kept");
  // The watcher has none of the user's keys.
  const processes = new ProcessTable();
  const env = processes.source.environment(processes.childrenOf(model.pid)[0]?.pid ?? 0) ?? context.env;
  const request = {
    agent: commandLineLike(model.record.program, command, config.declarations),
    cwd,
    declarations: config.declarations,
  };
  const resolved = resolveProgram(derive(context, { env: { ...env, TMUX: context.env.TMUX ?? "" } }), request);

  const allPanes = await listPanes(context);
  if (gridOf(model, allPanes).length >= config.leads.maxPanes) {
    throw refusal(`a team has at most ${config.leads.maxPanes} panes (leads.max_panes)`);
  }
  const neighbours = team.flatMap(({ record, endedAt }) => endedAt === null ? record : []);
  const prompt = teamBrief(label, team.filter(({ endedAt }) => endedAt === null).map(({ label }) => label), undefined);
  const program = withTraits(inModeOf(resolved, neighbours), { isTeammate: true });
  await startPaneSession(context, { project: grid.project, label, program, prompt, near: model });
}

/** As for `mail send`, but only within the team. Undefined is the person. */
function recipientsOf(team: readonly AgentInfo[], sender: AgentInfo, names: string): (AgentInfo | undefined)[] {
  if (names === "") throw refusal('"to" is missing');
  const found = names.split(",").flatMap((name) => {
    const bare = normalizeName(name).replace(/^@/, "");
    if (bare === "all") return team.filter((member) => member !== sender && member.endedAt === null);
    return [PERSON.test(bare) ? undefined : memberNamed(team, name.trim())];
  });
  return [...new Set(found)];
}

async function mail(
  context: Context,
  sender: AgentInfo,
  recipients: readonly (AgentInfo | undefined)[],
  content: string,
): Promise<string> {
  const from: Sender = { kind: "file", label: sender.label, entry: sender };
  const text = checkMail(content);
  const lines = [];
  for (const to of recipients) {
    const { label, delivery, reason } = await post(context, { from, to, text, isQuiet: to === sender });
    lines.push(`Mail to ${label}: ${[delivery, reason].filter(Boolean).join("; ")}`);
  }
  return lines.join("\n") || "There is nobody else in the team.";
}

/** Carries a request out, and returns the answer to it. */
async function answerTo(
  context: Context,
  team: readonly AgentInfo[],
  sender: AgentInfo,
  { command, to, content }: Request,
): Promise<string> {
  const paneOf = (name: string): Pane => memberNamed(team, name).observation?.pane as Pane;
  switch (command) {
    case "SEND":
    case "BROADCAST":
      return await mail(context, sender, recipientsOf(team, sender, command === "SEND" ? to : "all"), content);
    case "CREATE": {
      const label = content.trim() || to
        ? freeLabel(team, content.trim() || to)
        : firstFree(team.map(({ label }) => label), (count) => `Agent ${count}`);
      await create(context, team, label);
      return `Started ${label}.`;
    }
    case "CLOSE": {
      const pane = paneOf(to || content);
      await paneSession(context, pane.record.id).close();
      return `Closed ${pane.label}.`;
    }
    case "RENAME": {
      const [pane, label] = [paneOf(to || sender.record.id), freeLabel(team, content)];
      await rename.run(context, { label, pane: pane.record.id });
      return `${pane.label} is now ${label}.`;
    }
    default:
      return (command === "STATUS" && to && normalizeName(to) !== "all" ? [memberNamed(team, to)] : team)
        .map(({ label, record, status, reason }) =>
          `${label} (${record.id}, ${record.program.name}): ${[status, reason].filter(Boolean).join(", ")}`
        ).join("\n");
  }
}

/** An answer that was asked for wakes the sender, which may have no other way to its inbox. A receipt does not. */
export async function tell(context: Context, sender: AgentInfo, text: string, { isQuiet = false } = {}): Promise<void> {
  await post(context, { from: OURSELVES, to: sender, text: checkMail(text), isQuiet });
}

export async function carryOut(
  context: Context,
  team: readonly AgentInfo[],
  sender: AgentInfo,
  request: Request,
): Promise<void> {
  const { command, content, category, isVisible } = request;
  if (command !== "DISPLAY") {
    const answer = await answerTo(context, team, sender, request);
    return await tell(context, sender, answer, {
      isQuiet: command !== "LIST" && command !== "STATUS" && !/: gone;/.test(answer),
    });
  }
  storeMail(context.store, {
    kind: isVisible ? "display" : "hidden",
    sender: "file",
    from_id: sender.record.id,
    from_label: sender.label,
    to_id: null,
    to_label: "user",
    text: checkMail(content),
    category,
    hops: 0,
  });
  context.state.notifyChange();
}
