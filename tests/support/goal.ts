// A scripted planner and worker, for tests of goals and plans.
import { readText } from "../../cli/platform/files.ts";
import { linesOf } from "./dispatched.ts";
import { script } from "./programs.ts";
import { makeRepository, put } from "./repository.ts";

export const GOAL = ["dispatch", "--agents", "worker", "--planner", "thinker", "--headless", "--goal", "Make word-tea"];
export const MET = { met: true, note: "All there." };

export const task = (id, files = [id], depends_on = []) => (
  { id, title: `Do ${id}`, description: `About ${id}`, acceptance: [`${id} works`], depends_on, files }
);

/**
 * The planner gives `answers` in turn, and notes each prompt and the files that it saw. An answer that starts with `!` is
 * run as shell. The worker makes a file that is named after its task, and then runs `work`.
 */
export async function prepare(world, answers, work = "") {
  await makeRepository(world);
  for (const [at, answer] of answers.entries()) {
    const text = typeof answer === "string" ? answer : `Here it is.\n\`\`\`json\n${JSON.stringify(answer)}\n\`\`\``;
    put(world.root, { [`answer-${at + 1}`]: text.startsWith("!") ? text.slice(1) : `cat <<'END'\n${text}\nEND` });
  }
  script(
    world,
    "thinker",
    `root=${world.root}; echo >>$root/asked x; n=$(grep -c x $root/asked); cat >$root/question-$n; ls >$root/saw-$n
touch scribble; . $root/answer-$n`,
  );
  script(
    world,
    "worker",
    `root=${world.root}; task=$(echo "$AGENTGRID_PROMPT" | sed -n 's/.*Your task is \\(T[0-9]*\\).*/\\1/p')
printf '%s\\n' "$AGENTGRID_PROMPT" >$root/prompt-$task; echo $task >>$root/starts; ls >$root/had-$task; echo made >$task
${work}`,
  );
}

export const asked = (world) => linesOf(world, "asked").length;
export const question = (world, number) => readText(`${world.root}/question-${number}`);
export const waitingFor = (file, answer) =>
  `!touch $root/waits-${file}; until [ -e $root/${file} ]; do sleep 0.05; done; echo '${JSON.stringify(answer)}'`;
