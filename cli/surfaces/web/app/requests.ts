// Runs the server's operations.
import type { View } from "../../../platform/view.ts";
import type { PageAnswer, Place, Remedy } from "../protocol.ts";
import { go } from "./address.ts";
import { appState, dismissNotice, type Notice, update } from "./connection.ts";

export interface Answer<Result = object> {
  /** Only after a success. */
  result?: Result;
  /** The result of a call that failed, if only in part. */
  failure?: PageAnswer<Partial<Result>>["result"];
  view: View;
  remedies: Remedy[];
  /** What else the person can do now. */
  actions?: Notice["actions"];
  /** No answer came, so it may have been done. */
  isInDoubt?: true;
}

export interface RequestOptions {
  place?: Place | undefined;
  /** Gives up waiting. A change goes on. */
  signal?: AbortSignal;
  /** Asks the server to stop a change. The answer still comes, and says what was done. */
  stop?: AbortSignal;
}

/** The codes of a host that may have done what it was asked. */
const UNANSWERED = ["connection_lost", "timeout"];

export function newRequestId(): string {
  return `web-${crypto.getRandomValues(new BigUint64Array(1))}`;
}

function post(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "content-type": "application/json" };
  return fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

function failureView(message: string, hint: string): View {
  return [{ text: message, tone: "bad" }, { text: hint, tone: "quiet" }];
}

export async function request<Result = object>(
  id: string,
  input: object,
  { place: { host = "", folder = "" } = {}, signal, stop }: RequestOptions = {},
): Promise<Answer<Result>> {
  const call = newRequestId();
  stop?.addEventListener("abort", () => post(`/stop/${call}`, {}).catch(() => {}));
  const query = new URLSearchParams({ view: "", call, ...host && { host }, ...folder && { folder } });
  try {
    const response = await post(`/api/${id}?${query}`, input, signal);
    const body = await response.json();
    if (!response.ok) return { failure: body, view: failureView(body.error.message, body.error.hint), remedies: [] };
    const { result, view, exit_code, remedies, links = [] }: PageAnswer<Result> = body;
    const shown = { view, remedies, actions: links.map(({ label, address }) => ({ label, run: () => go(address) })) };
    if (exit_code === 0) return { result, ...shown };
    return { failure: result, ...shown, ...UNANSWERED.includes(result.error?.code ?? "") && { isInDoubt: true } };
  } catch {
    const hint = "It may have done this all the same, so look before you try again.";
    return { isInDoubt: true, view: failureView("The server did not answer.", hint), remedies: [] };
  }
}

/** Shows how a call went. `retry` makes it again, with a remedy's input. */
export function announce({ result, view, remedies, actions = [] }: Answer, retry?: (more: object) => unknown): void {
  const retries = retry ? remedies.map(({ label, input }) => ({ label, run: () => void retry(input) })) : [];
  update({ notice: view.length > 0 ? { view, isBad: !result, actions: [...retries, ...actions] } : null });
}

/** Runs an operation for the person. A failure is always shown, with its remedies, and a success if `showsSuccess`. */
export async function act<Result extends object = object>(
  id: string,
  input: object,
  options: RequestOptions & { showsSuccess?: boolean } = {},
): Promise<Result | undefined> {
  const { notice } = appState;
  const answer = await request<Result>(id, input, options);
  if (answer.result && !options.showsSuccess) dismissNotice(notice);
  else announce(answer, (more) => act(id, { ...input, ...more }, { ...options, showsSuccess: true }));
  return answer.result;
}
