// What a person does with a discussion.
import * as z from "zod/mini";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { replaceFile, statOf, typedPath } from "../platform/files.ts";
import { commandLineOnly, defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { ageOf, isoSeconds } from "../platform/time.ts";
import { requireMayCrossProjects } from "../terminal/leads/guards.ts";
import { statusInWords } from "./event_text.ts";
import { allDiscussions, discussionsAt, eventsOf } from "./log.ts";
import { planAsMarkdown, transcriptAsMarkdown } from "./markdown.ts";
import { pageOf } from "./page.ts";
import { isGone, requirePerson } from "./participants.ts";
import { compilePlan } from "./plan.ts";
import {
  detailsOf,
  type DiscussionStatus,
  type EventPage,
  pageOfEvents,
  SHOW_DISCUSSION_STATUS,
  statusOfDiscussion,
  withStatusOnError,
} from "./results.ts";
import { act, ensureModerator } from "./store.ts";
import { presentEvents, presentState, watchDiscussion } from "./transcript.ts";

const ID = described(z.string(), "The discussion's id");

export const viewOperation = defineOperation({
  effect: "read",
  input: z.object({
    session_id: optionalText("The discussion's id (default: this project's latest)"),
    watch: commandLineOnly(toggle("Go on printing until it closes")),
    full: toggle("Do not shorten long messages"),
  }),
  commandLine: { arguments: ["session_id"] },

  async run(context, { session_id, watch, full: isFull = false }): Promise<DiscussionStatus & EventPage> {
    const id = session_id ?? discussionsAt(context.store, context.cwd)[0]?.id;
    if (id === undefined) {
      throw new AgentgridError("unknown_discussion", "This project has no discussion yet", {
        hint: "See: agentgrid discuss start --help, or agentgrid discuss list --all",
      });
    }
    let { discussion } = await act(context, id);
    await ensureModerator(context, discussion);
    if (watch) discussion = await watchDiscussion(context, discussion, { isFull });
    const events = [...eventsOf(context.store, discussion)];
    const { reached: _reached, ...news } = pageOfEvents(events, Infinity);
    await context.show?.([...(watch ? [] : presentEvents(events, { isFull })), ...presentState(context, discussion)]);
    return { ...statusOfDiscussion(context, discussion), ...detailsOf(discussion), ...news };
  },
  // `run` has already shown the events.
  present: () => [],
});

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({ all: toggle("Those of every project") }),
  tool: { omits: ["all"] },
  async run(context, { all }) {
    if (all) await requireMayCrossProjects(context, "--all lists other projects' discussions", "Leave it out.");
    return {
      discussions: (all ? allDiscussions(context.store) : discussionsAt(context.store, context.cwd)).map(
        (discussion) => {
          const { project, state } = discussion;
          const { topic, participants } = state;
          const summary = statusInWords(state);
          return {
            ...statusOfDiscussion(context, discussion),
            topic,
            participants,
            project,
            summary,
            updated_at: isoSeconds(state.updatedAt),
          };
        },
      ),
    };
  },
  present: ({ discussions }) =>
    discussions.length === 0
      ? ['This project has no discussion yet. Try: agentgrid discuss start "TOPIC" --agents claude,codex']
      : [{
        columns: ["Id", "Topic", "State", "Messages", "Active"],
        rows: discussions.map(({ session_id, topic, summary, session_status, message_count, updated_at }) => [
          session_id,
          topic.slice(0, 100),
          { text: summary, tone: ({ active: "busy", paused: "attention", closed: "quiet" } as const)[session_status] },
          String(message_count),
          `${ageOf(updated_at)} ago`,
        ]),
      }],
});

export const answerOperation = defineOperation({
  effect: "write",
  details: "The agent that asked gets the answer, and resumes the discussion. If it is gone, this does.",
  input: z.object({
    session_id: ID,
    text: optionalText("Your answer"),
    resume: toggle("Resume it now, without waiting for the agent"),
  }),
  commandLine: {
    arguments: ["session_id"],
    text: "text",
    examples: ['discuss answer k3f9a2bc "Postgres; we run it already"'],
  },

  run: (context, { text, resume, session_id }) =>
    withStatusOnError(context, { session_id }, async (found) => {
      await requirePerson(context, found);
      if (text === undefined && !resume) {
        throw usageError("The answer is missing", "To go on without one, pass --resume.");
      }
      let { discussion } = await act(
        context,
        found.id,
        text === undefined ? undefined : { action: { type: "answer", answer: text } },
      );
      const { request } = discussion.state;
      if (resume || (request && await isGone(context, discussion, request.agent_id))) {
        const resolution = request?.answer ?? "The human gave no answer.";
        ({ discussion } = await act(context, found.id, { action: { type: "resume", agent: null, resolution } }));
      }
      return statusOfDiscussion(context, discussion);
    }),
  ...SHOW_DISCUSSION_STATUS,
  present: (result) =>
    result.human_request && !result.error
      ? [
        `${result.human_request.agent_id} gets your answer, and will resume the discussion. If it does not, add --resume.`,
      ]
      : SHOW_DISCUSSION_STATUS.present(result),
});

export const skipOperation = defineOperation({
  effect: "write",
  input: z.object({ session_id: ID }),
  commandLine: { arguments: ["session_id"] },
  run: (context, input) =>
    withStatusOnError(context, input, async (found) => {
      await requirePerson(context, found);
      return statusOfDiscussion(
        context,
        (await act(context, found.id, { action: { type: "skip", reason: "the human passed the turn on" } })).discussion,
      );
    }),
  ...SHOW_DISCUSSION_STATUS,
});

export const exportOperation = defineOperation({
  effect: "write",
  details: "`json` is the whole log of events, and `plan` the plan as it would be now.",
  input: z.object({
    session_id: ID,
    format: described(z._default(z.enum(["md", "html", "json", "plan"]), "md"), "Default md"),
    out: optionalText("A new file to write, in place of printing"),
  }),
  commandLine: { arguments: ["session_id"], shortFlags: { o: "out" } },

  async run(
    context,
    { session_id, format, out },
  ): Promise<{ session_id: string; format: string; text?: string; path?: string }> {
    const { store, cwd, env } = context;
    const { discussion } = await act(context, session_id);
    const events = [...eventsOf(store, discussion)];
    const text = {
      md: () => transcriptAsMarkdown(discussion, events),
      html: () => pageOf(store, discussion, { refreshes: false }),
      json: () => `${JSON.stringify({ session_id: discussion.id, events }, null, 2)}\n`,
      plan: () => planAsMarkdown(discussion, compilePlan(events)),
    }[format]();
    if (out === undefined) return { session_id: discussion.id, format, text };
    const path = typedPath(out, cwd, env.HOME);
    if (statOf(path)) {
      throw new AgentgridError("file_exists", `${out} is there already`, {
        hint: "Name another file, or redirect the output.",
      });
    }
    replaceFile(path, text, 0o644);
    return { session_id: discussion.id, format, path };
  },
  present: ({ text, path }) => [text?.trimEnd() ?? `Wrote ${path}`],
});
