// What participants do. Each is an MCP tool, and a command for an agent that has only a shell.
import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { defineOperation, described } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { isRestrictedToProject } from "../terminal/leads/guards.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { ARTIFACT_FORMS, readArtifacts } from "./artifacts.ts";
import { statusInWords } from "./event_text.ts";
import { eventsOf, isWithin, noteReader, positionOfMessage, readerOf, requireDiscussion } from "./log.ts";
import { pagePath, syncPage } from "./page.ts";
import { actorOf } from "./participants.ts";
import { compilePlan, concernsOf } from "./plan.ts";
import {
  detailsOf,
  type DiscussionDetails,
  type DiscussionStatus,
  type EventPage,
  pageOfEvents,
  SHOW_DISCUSSION_STATUS,
  statusOfDiscussion,
  withStatusOnError,
} from "./results.ts";
import type { DiscussionSettings, State } from "./state.ts";
import { act, changesOf, type Move, openDiscussion, planPath, writePlan } from "./store.ts";

const WAIT_MS = 45_000;
const DAY_SECONDS = 86_400;

const SESSION = { session_id: z.string() };
const ACTING = { ...SESSION, agent_id: described(z.string(), "Your name in it") };
const MAYBE_ACTING = { ...SESSION, agent_id: z.optional(z.string()) };
const BY_ID = { arguments: ["session_id"], shortFlags: { a: "agent_id" } } as const;

type Acting = { session_id: string; agent_id?: string | undefined };

type Acted = DiscussionStatus & { seq?: number; repeated?: boolean };

/** Runs a participant's action, under its own name. */
function actAs(context: Context, input: Acting, moveFor: (agent: string) => Move): Promise<Acted> {
  return withStatusOnError(context, input, async (found) => {
    const agent = await actorOf(context, found, input.agent_id) ?? "";
    const move = moveFor(agent);
    if (context.isTool && move.action.type !== "post") noteReader(context.store, found, agent, { pid: Deno.pid });
    const { discussion, seq, isRepeat } = await act(context, found.id, move);
    return {
      ...statusOfDiscussion(context, discussion, agent),
      ...(seq && { seq }),
      ...(isRepeat && { repeated: true }),
    };
  });
}

function presentNews(result: DiscussionStatus & Partial<EventPage>): View {
  const messages = result.messages?.flatMap((
    { seq, agent_id, content },
  ) => [`#${seq} ${agent_id}`, content.replace(/^/gm, "  ")]);
  const answer = result.human_request?.answer;
  return [
    ...messages ?? [],
    ...(answer ? [`The human answers: ${answer}`] : []),
    ...SHOW_DISCUSSION_STATUS.present(result),
  ];
}

export const initOperation = defineOperation({
  effect: "write",
  details: "With the id of one that exists, it resumes that.",
  input: z.object({
    ...MAYBE_ACTING,
    session_id: z.optional(z.string()),
    topic: z.optional(z.string()),
    participants: described(z.optional(z.array(z.string())), "2 to 10 names, in speaking order"),
    max_rounds: z.optional(z.int().check(z.positive())),
    turn_timeout_s: described(
      z.optional(z.number().check(z.positive(), z.maximum(7 * DAY_SECONDS))),
      "Skip a speaker who is silent for so long",
    ),
  }),
  commandLine: { ...BY_ID, examples: ['discuss init --topic "Which queue?" --participants ann,bo'] },

  async run(
    context,
    { session_id: id, agent_id, topic, participants, max_rounds = null, turn_timeout_s = null },
  ): Promise<DiscussionStatus & DiscussionDetails & { resumed: boolean; warning?: string }> {
    const names = participants?.length === 1 ? participants.join().split(",") : participants;
    const terms = (): DiscussionSettings => ({
      topic: topic ?? "",
      participants: names ?? [],
      max_rounds,
      turn_timeout_s,
    });
    const { discussion: found, isNew } = openDiscussion(context, { id, terms });
    const { state } = found;
    const differs = (topic && topic.trim() !== state.topic) ||
      (names && names.map(normalizeName).join() !== state.participants.map(normalizeName).join());
    // Two projects can choose the same id, such as "design". A caller who means to join gives no different settings.
    if (!isWithin(context, found) && (differs || await isRestrictedToProject(context))) {
      throw new AgentgridError("id_taken", `"${found.id}" is the id of another project's discussion`, {
        hint: "Choose another id, or give none.",
      });
    }
    const { discussion } = await act(context, found.id);
    const warning = differs && { warning: "It was there already, and keeps its own topic and participants." };
    return {
      ...statusOfDiscussion(context, discussion, agent_id),
      ...detailsOf(discussion),
      resumed: !isNew,
      ...warning,
    };
  },
  ...SHOW_DISCUSSION_STATUS,
});

function shouldWake({ status, speaker, request, absent }: State, agent: string): boolean {
  if (status === "paused") return request?.agent_id === agent && request.answer !== null;
  return speaker === agent || absent.includes(agent);
}

export const waitOperation = defineOperation({
  effect: "read",
  details:
    "It also returns when the discussion closes, your question is answered or time is up, with what you have not seen.",
  input: z.object({
    ...ACTING,
    timeout_ms: described(
      z._default(z.number().check(z.minimum(0), z.maximum(DAY_SECONDS * 1000)), WAIT_MS),
      `Default ${WAIT_MS}`,
    ),
  }),
  commandLine: BY_ID,
  tool: { keepsOwnTime: true },

  run: (context, input) =>
    withStatusOnError(context, input, async (discussion) => {
      const agent = await actorOf(context, discussion, input.agent_id) ?? "";
      for await (discussion of changesOf(context, discussion.id, Date.now() + input.timeout_ms)) {
        if (shouldWake(discussion.state, agent)) break;
        context.progress(`Waiting: ${statusInWords(discussion.state)}`);
      }
      context.signal.throwIfAborted();
      const { store } = context;
      const unseen = eventsOf(store, discussion, readerOf(store, discussion, agent).position);
      const { reached, ...news } = pageOfEvents(
        unseen.filter((event) => event.type !== "message" || event.agent_id !== agent),
      );
      noteReader(store, discussion, agent, {
        position: news.more ? reached : discussion.state.position,
        pid: context.isTool ? Deno.pid : null,
      });
      const timed_out = discussion.state.status !== "closed" && !shouldWake(discussion.state, agent);
      return { ...statusOfDiscussion(context, discussion, agent), timed_out, ...news };
    }),
  ...SHOW_DISCUSSION_STATUS,
  present: presentNews,
});

const ARTIFACTS = z.optional(z.array(z.unknown()));
z.globalRegistry.add(ARTIFACTS, { description: `Each is ${ARTIFACT_FORMS}`, items: { type: "object" } });

export const postOperation = defineOperation({
  effect: "write",
  input: z.object({
    ...ACTING,
    content: z.string(),
    next_speaker: described(z.optional(z.string()), "Default: the next in order"),
    artifacts: ARTIFACTS,
    request_id: described(z.optional(z.string().check(z.minLength(1), z.maxLength(200))), "A repeat posts nothing"),
  }),
  commandLine: { ...BY_ID, text: "content", examples: ['discuss post k3f9a2bc -a ann "SQLite will do."'] },

  run: (context, { content, next_speaker: next, artifacts = [], request_id: request, ...input }) =>
    actAs(
      context,
      input,
      (agent) => ({ request, action: { type: "post", agent, content, next, artifacts: readArtifacts(artifacts) } }),
    ),
  ...SHOW_DISCUSSION_STATUS,
});

export const joinOperation = defineOperation({
  effect: "write",
  input: z.object(ACTING),
  commandLine: BY_ID,
  async run(context, input): Promise<DiscussionStatus & DiscussionDetails> {
    const joined = await actAs(context, input, (agent) => ({ action: { type: "join", agent } }));
    return { ...joined, ...detailsOf(requireDiscussion(context.store, input.session_id)) };
  },
  ...SHOW_DISCUSSION_STATUS,
});

export const leaveOperation = defineOperation({
  effect: "write",
  input: z.object(ACTING),
  commandLine: BY_ID,
  run: (context, input) => actAs(context, input, (agent) => ({ action: { type: "leave", agent } })),
  ...SHOW_DISCUSSION_STATUS,
});

export const readOperation = defineOperation({
  effect: "read",
  details: "`concerns` says what is unsettled.",
  input: z.object({
    ...MAYBE_ACTING,
    since: described(z.optional(z.int().check(z.minimum(0))), "Only after the message with this seq"),
  }),
  commandLine: BY_ID,

  async run(
    context,
    { session_id, agent_id, since = 0 },
  ): Promise<DiscussionStatus & DiscussionDetails & EventPage & { concerns: string[] }> {
    const { store } = context;
    const { discussion } = await act(context, session_id);
    const { reached: _reached, ...news } = pageOfEvents(
      eventsOf(store, discussion, positionOfMessage(store, discussion, since)),
    );
    const concerns = concernsOf(discussion.state, compilePlan(eventsOf(store, discussion)));
    return { ...statusOfDiscussion(context, discussion, agent_id), ...detailsOf(discussion), ...news, concerns };
  },
  present: presentNews,
});

export const askOperation = defineOperation({
  effect: "write",
  details: "`question` pauses everyone. Once you have the answer, give it as `resolution` to resume.",
  input: z.object({ ...ACTING, question: z.optional(z.string()), resolution: z.optional(z.string()) }),
  commandLine: BY_ID,

  run(context, { question, resolution, ...input }): Promise<DiscussionStatus> {
    if (Boolean(question) === Boolean(resolution)) {
      throw usageError("Give either a question or a resolution", "A resolution follows the answer.");
    }
    return actAs(context, input, (agent) => (
      { action: question ? { type: "ask", agent, question } : { type: "resume", agent, resolution: resolution ?? "" } }
    ));
  },
  ...SHOW_DISCUSSION_STATUS,
});

function closing(
  context: Context,
  input: Acting,
  finalizes: boolean,
): Promise<DiscussionStatus & { concerns?: string[] }> {
  return withStatusOnError(context, input, async (found) => {
    const agent = await actorOf(context, found, input.agent_id);
    const reason = agent === null && context.isTool ? "an agent ended it" : undefined;
    const { discussion } = await act(context, found.id, {
      action: { type: "close", agent, finalizes, ...(reason && { reason }) },
    });
    if (!finalizes) return statusOfDiscussion(context, discussion);
    if (!statOf(planPath(context, found.id))) writePlan(context, discussion);
    return {
      ...statusOfDiscussion(context, discussion),
      concerns: concernsOf(discussion.state, compilePlan(eventsOf(context.store, discussion))),
    };
  });
}

export const finalizeOperation = defineOperation({
  effect: "write",
  input: z.object(MAYBE_ACTING),
  commandLine: BY_ID,
  run: (context, input) => closing(context, input, true),
  ...SHOW_DISCUSSION_STATUS,
  present: (
    result: DiscussionStatus & { concerns?: string[] },
  ) => [
    ...SHOW_DISCUSSION_STATUS.present(result),
    ...result.concerns?.map((text) => ({ text, tone: "attention" as const })) ?? [],
  ],
});

export const closeOperation = defineOperation({
  effect: "write",
  input: z.object(MAYBE_ACTING),
  commandLine: BY_ID,
  run: (context, input) => closing(context, input, false),
  ...SHOW_DISCUSSION_STATUS,
});

export const pageOperation = defineOperation({
  effect: "write",
  input: z.object(MAYBE_ACTING),
  commandLine: BY_ID,
  async run(context, { session_id, agent_id }): Promise<DiscussionStatus & { path: string }> {
    const { discussion } = await act(context, session_id);
    syncPage(context, discussion.id, { makes: true });
    return { ...statusOfDiscussion(context, discussion, agent_id), path: pagePath(context, discussion.id) };
  },
  present: ({ path }) => [path],
});
