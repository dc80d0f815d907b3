// The project that `run --init` writes.
import { AgentgridError } from "../../platform/errors.ts";
import { statOf } from "../../platform/files.ts";
import { basename, dirname } from "../../platform/paths.ts";
import { PROJECT_FILE } from "./project.ts";

function exampleFiles(name: string): Record<string, string> {
  return {
    [PROJECT_FILE]: `name: ${JSON.stringify(name)}

# Folders
agents: agents
tools: tools
skills: skills
kb: kb

# The members of a team share a room.
teams:
  desk: [writer, counter]

# Any key of agent.yaml, for each agent that does not set it.
defaults:
  idle_timeout_s: 300
  # Who, beside you, gets answers from kb: names on the hub, or all.
  kb_shared_with: []
`,
    "agents/writer/agent.yaml": `name: Writer
description: Drafts and edits short texts.
skills:
  - id: write
    name: Writing
    description: Writes announcements, summaries and release notes.
skill_files: [plain-words.md]
enable_human_input: true
`,
    "agents/writer/prompt.md":
      `You write short, plain texts. When a text has to be of a certain length, find an agent that counts words, and ask it.
`,
    "agents/counter/agent.yaml": `name: Counter
description: Measures texts exactly.
skills:
  - id: count
    name: Counting words
    description: Counts the words of a text.
tools: [count_words]
`,
    "agents/counter/prompt.md": "You count words. Always use your tool, and answer with the number.\n",
    "tools/count_words.ts": `import { tool } from "agentgrid/sdk";

export default tool(
  "count_words",
  "Count the words of a text",
  { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  ({ text }) => ({ words: text.match(/\\S+/g)?.length ?? 0 }),
);
`,
    "skills/plain-words.md": "# Plain words\n\nPut the main point first. Keep sentences short.\n",
    "kb/house-style.md":
      "# House style\n\nAn announcement has at most 80 words, and ends with the date of the release.\n",
  };
}

/** Returns the files' paths. It writes nothing if any is there already. */
export function writeExample(root: string): string[] {
  const files = Object.entries(exampleFiles(basename(root) || "example"));
  const [taken] = files.find(([path]) => statOf(`${root}/${path}`)) ?? [];
  if (taken) {
    throw new AgentgridError("file_exists", `${root}/${taken} is there already`, {
      hint: "Nothing was written. Name another folder: agentgrid run DIR --init",
    });
  }
  for (const [path, text] of files) {
    Deno.mkdirSync(dirname(`${root}/${path}`), { recursive: true });
    Deno.writeTextFileSync(`${root}/${path}`, text, { createNew: true });
  }
  return files.map(([path]) => path);
}
