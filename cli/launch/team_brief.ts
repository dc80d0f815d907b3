/** What `--team` tells an agent, with its own first prompt if it has one. */
export function teamBrief(label: string, teammates: readonly string[], prompt: string | undefined): string {
  const name = JSON.stringify(label);
  return [
    `[agentgrid] You are ${name} in a team of agents. Your teammates: ${
      teammates.map((other) => JSON.stringify(other)).join(", ") || "none yet"
    }.`,
    "Reach one with the tool mail_send, or `agentgrid mail send NAME TEXT`; `user` is the person. Mail to you comes as a prompt, so do not poll. " +
    "The shared tasks are at `agentgrid task list`; take one with `task claim`, and end it with `task done ID`.",
    "If you can use neither, write a new .json file in the project's .ipc-messages/ folder: " +
    `{"type":"ipc","command":"SEND","from":${name},"to":"NAME","content":"TEXT"}. ` +
    "Other commands are BROADCAST, LIST, STATUS, CREATE and RENAME (with the label as content), and CLOSE.",
    prompt ?? 'Stand by: start nothing until you are asked, and only reply "ready".',
  ].join("\n\n");
}
