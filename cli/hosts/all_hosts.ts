// Asks this machine and every host at once.
import { type Context, derive } from "../platform/context.ts";
import { asAgentgridError } from "../platform/errors.ts";
import { type Call, callHost } from "./call.ts";
import { DOWN_CODES } from "./failures.ts";
import { type HostStatus, LOCAL, uniqueBy } from "./host_status.ts";
import { readHosts } from "./hosts.ts";

/** Error codes that only mean that a machine has no matching grid or pane, and so are not failures. */
const NOTHING_THERE = ["no_grid", "unknown_grid", "unknown_target", "no_recipients"];

export function hostStatusAfter(name: string, thrown: unknown): HostStatus {
  const error = asAgentgridError(thrown).toJSON();
  return { name, status: [...DOWN_CODES, "timeout"].includes(error.code) ? "down" : "error", error };
}

export interface Gathered<Result> {
  answers: { host: string; result: Result }[];
  hosts: HostStatus[];
}

export async function askAll<Result>(
  context: Context,
  call: Call,
  askHere: () => Result | Promise<Result>,
): Promise<Gathered<Result>> {
  const hosts = readHosts(context);
  const names = [LOCAL, ...hosts.map(({ name }) => name)];
  const outcomes = await Promise.allSettled([
    (async () => await askHere())(),
    ...hosts.map(async (host) => {
      const timeout = call.changes ? undefined : host.connect_timeout;
      return (await callHost<Result>(context, host, { ...call, timeout, isOneOfMany: true })).result;
    }),
  ]);
  const isEmpty = (outcome: PromiseSettledResult<Result>): boolean =>
    outcome.status === "rejected" && NOTHING_THERE.includes(asAgentgridError(outcome.reason).code);
  const [own] = outcomes;
  if (own?.status === "rejected" && outcomes.every(isEmpty)) throw own.reason;
  return {
    answers: outcomes.flatMap((outcome, at) =>
      outcome.status === "fulfilled" ? { host: names[at] ?? "", result: outcome.value } : []
    ),
    hosts: outcomes.map((outcome, at) => {
      const name = names[at] ?? "";
      return outcome.status === "fulfilled" || isEmpty(outcome)
        ? { name, status: "up" }
        : hostStatusAfter(name, outcome.reason);
    }),
  };
}

/** A context with no calling pane, so that a listing covers every grid of this machine, as it does for other hosts. */
export function fromOutside(context: Context): Context {
  return derive(context, { env: { ...context.env, TMUX_PANE: "" } });
}

/** Merges the hosts' items into one list, each tagged with its host. */
export function merged<Result, Item>(
  { answers }: Gathered<Result>,
  itemsOf: (result: Result) => readonly Item[],
  idOf: (item: Item) => string,
): (Item & { host: string })[] {
  const items = answers.flatMap(({ host, result }) => itemsOf(result).map((item) => ({ ...item, host })));
  return uniqueBy(items, idOf);
}
