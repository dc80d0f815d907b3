// Hints in the page's terms: for each sentence that names a command, plain words or a link. It is pure.

export interface Link {
  label: string;
  address: string;
}

/** `WORD` in the words is what the pattern has caught. */
type Rule = [sentence: RegExp, words: string, link?: Link];

const INBOX = { label: "Open the inbox", address: "#/inbox" };
const RUNS = { label: "Open the runs", address: "#/runs" };
const BOARD = { label: "Open the board", address: "#/board" };
const CHANGES = { label: "Open Changes", address: "#/changes" };
const TERMINALS = { label: "Open the terminals", address: "#/terminals" };
const MESSAGES = { label: "Open the messages", address: "#/messages" };

/** "agentgrid" with more after it, where that begins a command and is no name in a sentence. */
const COMMAND = /(?:`|: )agentgrid [^\s`]/;
const SENTENCE_END = /(?<=\.) +(?=[A-Z`-])|\n/;

/** The first that matches a sentence replaces it. What the page cannot do is put as a task for a terminal. */
const RULES: readonly Rule[] = [
  [/--help|^For example|chat \/help/, ""],
  [/agentgrid trust/, "A project's commands can be trusted only at a terminal, with the trust command."],
  [/--start-afresh/, "If it is damaged and has no copy, the doctor command can start afresh, at a terminal."],
  [/^(See \S+), and run `agentgrid doctor/, "WORD."],
  [/agentgrid doctor/, "The doctor command checks the set-up, at a terminal."],
  [/^(This machine has \S+);/, "WORD, so update one of the two at a terminal."],
  [/agentgrid update` (.*)\./, "Update agentgrid WORD, at a terminal."],
  [/agentgrid init --project/, "The init command proposes one, at a terminal."],
  [/agentgrid init/, "Install one at a terminal, or name one."],
  [/agentgrid gc/, "Old worktrees can be removed at a terminal, with the gc command."],
  [/--program PATH/, "Install it there, or give its path in the host's settings."],
  [/^If ssh has to ask/, "If ssh has to ask you something, check the host at a terminal."],
  [/agentgrid hosts (?:add|remove)/, "Hosts are added and removed at a terminal."],
  [/agentgrid config set (\S+)/, "The setting WORD is made at a terminal, with the config command."],
  [/agentgrid runs --host/, "Look before you repeat it."],
  [/agentgrid (?:hosts check|start --host|sessions|adopt|agents|queue )/, ""],
  [/^Open one with/, "Start an agent first.", INBOX],
  [/agentgrid restore/, "The restore command brings it back, at a terminal."],
  [/`git init`/, "Make it a git repository, with a commit."],
  [/agentgrid rm --force/, "Move out what you need, and remove it at a terminal."],
  [/agentgrid rm /, "It can be removed at a terminal."],
  [/--into BRANCH/, "Merge it at a terminal, where you can name a branch."],

  [/^Use `agentgrid answer .* for a dialog/, "Stop it first, or wait until it needs you."],
  [/^To stop it:/, "Stop is in its conversation."],
  [/agentgrid task answer/, "You can answer it in the inbox.", INBOX],
  [/^To leave a note/, "A note on the task reaches its agent.", BOARD],
  [/agentgrid task update/, "To have it tried afresh, put it back to do.", BOARD],
  [/agentgrid task revert/, "It can be reverted in its run.", RUNS],
  [/^Read what its agent found/, "What its agent found is in the task's notes.", BOARD],
  [/^If the tasks that follow need/, "If the tasks that follow need its work, merge that too.", CHANGES],
  [/agentgrid (?:task|story|epic|board) /, "", BOARD],
  [/^Wait for its task/, "Wait for its task, or stop the run.", RUNS],
  [/agentgrid dispatch stop/, "Stop the run first.", RUNS],
  [/^Set that variable/, "Set that variable, and start the server again."],
  [/agentgrid dispatch resume/, "It goes on once the run is resumed.", RUNS],
  [/^`agentgrid dispatch` starts it/, "A run starts it, once what it depends on is done.", RUNS],
  [/next `agentgrid dispatch`/, "It goes on with the next run.", RUNS],
  [/agentgrid dispatch/, "", RUNS],
  [/agentgrid discuss answer/, "Answer it or resume it in the inbox.", INBOX],
  [/agentgrid (?:discuss|view) /, "", MESSAGES],

  [/^Read them with/, "Read them in Changes, and then pass --allow-protected."],
  [/agentgrid (?:diff|merge) /, "", CHANGES],
  [
    /^(.*), or close it with `agentgrid kill .*` to merge/,
    "WORD, or close its terminal to merge what it has.",
    TERMINALS,
  ],
  [/^Close it with/, "Close its terminal, or pass --force.", TERMINALS],
  [/agentgrid kill/, "Close its terminal.", TERMINALS],
  [/`agentgrid interrupt` first/, "Wait for its turn to end, or stop it in its conversation."],
  [/agentgrid (?:wait|logs)/, "", INBOX],
  [/^Prompt it with|^To go on:/, "Send it a message."],
  [/`agentgrid resume` makes the folder/, "A message to its agent makes the folder again."],
  [/^Start it anew/, "Start it anew, or hand it off."],
  [/agentgrid handoff/, "To have another agent carry on, hand it off."],
  [/^Start an agent in one/, "A run, or a fork, gives an agent a worktree."],
  [/^Choose another --name/, "Choose another name."],
  [/agentgrid (?:new|add)/, "Start an agent from the inbox.", INBOX],
  [/^To press Enter/, ""],
  [/^(.*needs you .*); `agentgrid next`/, "WORD"],
  [/agentgrid input/, "Answer it in its terminal.", TERMINALS],
  [/agentgrid (?:answer|status`|next)/, "The inbox shows what it asks.", INBOX],
  [/agentgrid (?:status|list)/, "", INBOX],
];

/** For agentgrid's own words. `links` gets those that go with the text, by their addresses. */
export function withoutCommands(text: string, links?: Map<string, Link>): string {
  if (!COMMAND.test(text)) return text;
  const sentences = text.split(SENTENCE_END).map((sentence) => {
    const rule = COMMAND.test(sentence) && RULES.find(([pattern]) => pattern.test(sentence));
    if (!rule) return sentence;
    const [pattern, words, link] = rule;
    if (link) links?.set(link.address, link);
    return words.replace("WORD", () => pattern.exec(sentence)?.[1] ?? "");
  });
  return [...new Set(sentences)].filter(Boolean).join(" ");
}
