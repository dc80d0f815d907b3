// Starts an agent from a copy of a conversation that was held in another folder.
import { type Program, withTraits } from "../terminal/windows/program.ts";

const COPIED = "[agentgrid] This conversation has been copied";

export function withCopyOf(program: Program, conversation: string, cwd: string): Program {
  return withTraits(program, { forked: { conversation, cwd } });
}

/** The conversation is full of the old folder's paths, and an agent that went on using them would change its files. */
export function withNewFolder(prompt: string | undefined, { from, to }: { from: string; to: string }): string {
  const note = `${COPIED}, and you now work in ${to}. Wherever it has a path in ` +
    `${from}, use the same path in your new folder, and change nothing in the old one.`;
  return prompt ? `${prompt}\n\n${note}` : `${note} Do nothing yet: reply OK, and wait for the user.`;
}

export function withoutNewFolder(prompt: string): string {
  return prompt.split(`\n\n${COPIED}`)[0] ?? prompt;
}
