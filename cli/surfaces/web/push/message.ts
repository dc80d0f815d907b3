// What a push says, and where a tap on it leads.
import { digestOf } from "../../../platform/digest.ts";
import { unlessUnreadable } from "../../../platform/files.ts";
import { mainWorkTreeOf, projectKeyOf } from "../../../platform/git/repository.ts";
import { basename } from "../../../platform/paths.ts";
import type { Alert } from "../../../terminal/alerts/alert.ts";
import type { Recipient } from "../../../terminal/alerts/recipients.ts";

/** More alerts than this at once become one push. */
const MAX_AT_ONCE = 3;

/** What app/devices/worker.js reads. A later message replaces one with the same tag. */
export interface PushMessage {
  title: string;
  body: string;
  address: string;
  tag: string;
}

function headingOf(
  { event, id, label, agent, discussion, mail, dispatch, task, ended, cwd }: Alert,
  { push, grant }: Recipient,
): Omit<PushMessage, "body"> {
  const at = (title: string, address: string, tag = address): Omit<PushMessage, "body"> => ({ title, address, tag });
  // A label is often made of a prompt, or of a task's title.
  const who = push.details ? label.slice(0, 80) : agent.slice(0, 80) || "An agent";
  // The page has no card for a host's mail or discussions, so those lead to whoever asks.
  const asker = grant && (id ? `#/agent/${id}` : "#/inbox");
  if (mail !== undefined) {
    return at(`${who} wrote to you`, asker ?? `#/inbox?card=mail-${mail}`, `mail ${mail} ${grant?.host ?? ""}`);
  }
  if (discussion) {
    const address = `#/messages/${encodeURIComponent(discussion)}`;
    return at(`${who} has a question`, asker ?? address, address);
  }
  if (task && event === "waiting") {
    return at(`${task} is blocked`, `#/inbox?card=${task}`, `${task} ${digestOf(`${grant?.host} ${cwd}`).slice(0, 8)}`);
  }
  if (!dispatch) {
    return at(
      `${who} ${event === "waiting" ? "needs you" : event === "done" ? "is done" : "has failed"}`,
      `#/agent/${id}`,
    );
  }
  const run = `#/runs/${dispatch}${grant ? `?host=${grant.host}` : ""}`;
  if (ended) {
    return at(
      `A run has ${event === "failed" ? "failed" : "finished"}${event === "waiting" ? ", and needs you" : ""}`,
      run,
    );
  }
  if (event === "done") return at(`${task ?? "A branch"} is ready for review`, run, `${run} ${task}`);
  return at("A run needs you", run);
}

/** Not the folder's own name, which for a worktree is made of a prompt. Empty if the folder is gone. */
function projectName(folder: string): string {
  const key = unlessUnreadable(() => projectKeyOf(folder));
  return key ? basename(mainWorkTreeOf(key) ?? key).slice(0, 80) : "";
}

function messageFor(alert: Alert, recipient: Recipient): PushMessage {
  const [project, host] = [projectName(alert.cwd), recipient.grant?.host];
  const place = project ? `In ${project}${host ? ` on ${host}` : ""}` : host && `On ${host}`;
  const reason = recipient.push.details &&
    alert.reason?.replace(/\. See: agentgrid dispatch report$/, "").slice(0, 300);
  return { ...headingOf(alert, recipient), body: [place, reason].filter(Boolean).join(": ") };
}

export function messagesFor(alerts: readonly Alert[], recipient: Recipient): PushMessage[] {
  const all = alerts.map((alert) => messageFor(alert, recipient));
  const messages = [...new Map(all.map((message) => [message.tag, message])).values()];
  if (messages.length <= MAX_AT_ONCE) return messages;
  const titles = messages.slice(-MAX_AT_ONCE).reverse().map(({ title }) => title);
  const body = [...titles, `and ${messages.length - MAX_AT_ONCE} more`].join("\n");
  return [{ title: `${messages.length} alerts`, body, address: "#/inbox", tag: "several" }];
}
