// An agent with no tools speaks by its reply, in which code blocks carry artifacts and questions.
import { parseObject } from "../platform/json_lines.ts";
import { isArtifactType, readArtifacts } from "./artifacts.ts";
import type { Action } from "./rules.ts";

const BLOCK = /^ {0,3}```\w*[ \t]*\r?\n([^]*?)^ {0,3}```[ \t]*\r?$/gim;

/** The actions that a reply stands for. It throws if a block that is meant as an artifact is not one. */
export function actionsIn(reply: string, agent: string): Action[] {
  const blocks: unknown[] = [];
  const questions: string[] = [];
  const content = reply.replace(BLOCK, (block, json: string) => {
    const type = /"type"\s*:\s*"(\w+)"/.exec(json)?.[1];
    const question = type === "human_request" && parseObject<{ question?: unknown }>(json)?.question;
    if (typeof question === "string") questions.push(question);
    else if (isArtifactType(type)) blocks.push(json);
    else return block;
    return "";
  }).trim();
  const artifacts = readArtifacts(blocks);
  const ask: Action[] = questions.length > 0 ? [{ type: "ask", agent, question: questions.join("\n") }] : [];
  // A question alone keeps the turn.
  if (ask.length > 0 && content === "" && artifacts.length === 0) return ask;
  const post: Action = {
    type: "post",
    agent,
    content: content || (artifacts.length > 0 ? "(artifacts only)" : ""),
    artifacts,
    isRelayed: true,
  };
  return [post, ...ask];
}
