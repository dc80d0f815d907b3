// One agent as an A2A server, for one outside client. The library's own handler keeps tasks in memory.
import type * as A2a from "@a2a-js/sdk";
import { Role } from "@a2a-js/sdk";
import * as errors from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { A2A_STATES, stateFrom, textIn, textPart } from "../a2a_forms.ts";
import { isOpen, MAX_TEXT_LENGTH } from "../protocol.ts";
import type { Member, RequestContext } from "./hub.ts";
import { cancel, findTask, follow, followUp, messagesOf, openTask, type Task, type TaskMessage } from "./tasks.ts";

const MAX_ID_LENGTH = 200;
const PAGE_SIZE = 50;
const LARGEST_PAGE = 100;

function messageOf(task: Task, { message_id, role, text }: TaskMessage): A2a.Message {
  return {
    messageId: message_id,
    contextId: task.context,
    taskId: task.id,
    role: role === "sender" ? Role.ROLE_USER : Role.ROLE_AGENT,
    parts: [textPart(text)],
    metadata: undefined,
    extensions: [],
    referenceTaskIds: [],
  };
}

function textOf(message: A2a.Message | undefined): string {
  if (!message?.messageId) throw new errors.RequestMalformedError("A message with a messageId is needed.");
  if (message.parts.some(({ content }) => content?.$case === "raw")) {
    throw new errors.ContentTypeNotSupportedError("This agent takes text and data, and no files.");
  }
  const text = textIn(message.parts);
  if (text.trim() === "" || text.length > MAX_TEXT_LENGTH) {
    throw new errors.RequestMalformedError("The message is empty, or longer than 1 MB.");
  }
  if ([message.messageId, message.contextId].some((id) => id.length > MAX_ID_LENGTH)) {
    throw new errors.RequestMalformedError(`An id is longer than ${MAX_ID_LENGTH} characters.`);
  }
  return text;
}

const noPush = (): Promise<never> => Promise.reject(new errors.PushNotificationNotSupportedError());

export class AgentEndpoint implements A2ARequestHandler {
  readonly #request: RequestContext;
  readonly #agent: Member;
  readonly #signal: AbortSignal;
  readonly getAgentCard: () => Promise<A2a.AgentCard>;
  createTaskPushNotificationConfig = noPush;
  getTaskPushNotificationConfig = noPush;
  listTaskPushNotificationConfigs = noPush;
  deleteTaskPushNotificationConfig = noPush;

  constructor(
    request: RequestContext,
    agent: Member,
    options: { card(): Promise<A2a.AgentCard>; signal: AbortSignal },
  ) {
    this.#request = request;
    this.#agent = agent;
    this.#signal = options.signal;
    this.getAgentCard = options.card;
  }

  getAuthenticatedExtendedAgentCard(): Promise<never> {
    return Promise.reject(new errors.UnsupportedOperationError("There is no extended card."));
  }

  async sendMessage({ message, configuration }: A2a.SendMessageRequest): Promise<A2a.Task> {
    let task = this.#accept(message);
    if (!configuration?.returnImmediately) { for await (task of follow(this.#request, task.id, this.#signal)); }
    return this.#describe(task, configuration?.historyLength);
  }

  async *sendMessageStream({ message }: A2a.SendMessageRequest): AsyncGenerator<A2a.StreamResponse, void, undefined> {
    yield* this.#stream(this.#accept(message));
  }

  async *resubscribe({ id }: A2a.SubscribeToTaskRequest): AsyncGenerator<A2a.StreamResponse, void, undefined> {
    const task = this.#own(id);
    if (!isOpen(task.state)) throw new errors.UnsupportedOperationError(`The task is ${task.state}.`);
    yield* this.#stream(task);
  }

  getTask({ id, historyLength }: A2a.GetTaskRequest): Promise<A2a.Task> {
    return Promise.resolve(this.#describe(this.#own(id), historyLength));
  }

  cancelTask({ id }: A2a.CancelTaskRequest): Promise<A2a.Task> {
    const task = this.#own(id);
    if (isOpen(task.state)) this.#request.store.transaction(() => cancel(this.#request, task));
    if (task.state !== "canceled") throw new errors.TaskNotCancelableError(`The task is ${task.state}.`);
    return Promise.resolve(this.#describe(task));
  }

  listTasks(params: A2a.ListTasksRequest): Promise<A2a.ListTasksResponse> {
    const { store, caller } = this.#request;
    const { pageSize = PAGE_SIZE, pageToken, contextId, status, statusTimestampAfter, historyLength } = params;
    const [offset, since] = [Number(pageToken), statusTimestampAfter ? Date.parse(statusTimestampAfter) : 0];
    if (!(pageSize >= 1 && pageSize <= LARGEST_PAGE && Number.isSafeInteger(offset) && offset >= 0 && since >= 0)) {
      throw new errors.RequestMalformedError("The pageSize, pageToken or statusTimestampAfter is not valid.");
    }
    const matching = `FROM tasks WHERE sender = ?1 AND recipient = ?2 AND ?3 IN ('', context) AND ?4 IN ('', state)
      AND updated_at >= ?5`;
    const values = [caller.id, this.#agent.id, contextId, status ? stateFrom(status) : "", since];
    const totalSize = store.get<{ count: number }>(`SELECT count(*) AS count ${matching}`, ...values)?.count ?? 0;
    const page = `SELECT * ${matching} ORDER BY updated_at DESC, seq DESC LIMIT ?6 OFFSET ?7`;
    const tasks = store.all<Task>(page, ...values, pageSize, offset).map((task) => this.#describe(task, historyLength));
    const nextPageToken = offset + pageSize < totalSize ? String(offset + pageSize) : "";
    return Promise.resolve({ tasks, nextPageToken, pageSize, totalSize });
  }

  #own(id: string): Task {
    const task = findTask(this.#request, id);
    if (task?.sender === this.#request.caller.id && task.recipient === this.#agent.id) return task;
    throw new errors.TaskNotFoundError(`There is no task ${id.slice(0, MAX_ID_LENGTH)}.`);
  }

  /** A message that is sent again, as after a lost connection, gets the task that it made before. */
  #accept(message: A2a.Message | undefined): Task {
    const request = this.#request;
    const text = textOf(message);
    const { messageId, contextId, taskId } = message as A2a.Message;
    const taskInput = { to: this.#agent, text, messageId, context: contextId || undefined };
    return request.store.transaction(() => {
      const earlier = "SELECT task FROM task_messages WHERE author = ? AND message_id = ?";
      const made = request.store.get<{ task: string }>(earlier, request.caller.id, messageId);
      if (made) return this.#own(made.task);
      if (!taskId) return openTask(request, taskInput);
      const task = this.#own(taskId);
      if (contextId && contextId !== task.context) {
        throw new errors.RequestMalformedError("The task has another contextId.");
      }
      if (task.state === "input-required") return followUp(request, task, taskInput);
      throw new errors.UnsupportedOperationError(`The task is ${task.state}. Follow up with its contextId alone.`);
    });
  }

  #describe(task: Task, historyLength = Infinity): A2a.Task {
    const messages = messagesOf(this.#request, task);
    const reply = messages.find(({ id }) => id === task.reply);
    const result = { artifactId: "reply", name: "reply", description: "", metadata: undefined, extensions: [] };
    return {
      id: task.id,
      contextId: task.context,
      status: {
        state: A2A_STATES[task.state],
        message: reply && messageOf(task, reply),
        timestamp: new Date(task.updated_at).toISOString(),
      },
      artifacts: reply && task.state === "completed" ? [{ ...result, parts: [textPart(reply.text)] }] : [],
      history: messages.slice(Math.max(0, messages.length - historyLength)).map((one) => messageOf(task, one)),
      metadata: undefined,
    };
  }

  async *#stream(first: Task): AsyncGenerator<A2a.StreamResponse, void, undefined> {
    yield { payload: { $case: "task", value: this.#describe(first) } };
    const event = { taskId: first.id, contextId: first.context, metadata: undefined };
    let { state } = first;
    for await (const task of follow(this.#request, first.id, this.#signal)) {
      if (task.state === state) continue;
      state = task.state;
      const { status, artifacts } = this.#describe(task, 0);
      for (const artifact of artifacts) {
        yield { payload: { $case: "artifactUpdate", value: { ...event, artifact, append: false, lastChunk: true } } };
      }
      yield { payload: { $case: "statusUpdate", value: { ...event, status } } };
    }
  }
}
