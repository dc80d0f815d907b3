// Ralph's prd.json: user stories, in the order of their priority.
import { chain, type Group, type Plan } from "./plan.ts";
import { badPlan, identified, type JsonRecord, listOf, paragraphs, textOf } from "./records.ts";

export function readRalph(file: JsonRecord): Plan {
  const rankOf = ({ id, priority }: JsonRecord): number => {
    const rank = Number(textOf(priority).replace(/^p/i, "") || Number.MAX_VALUE);
    if (Number.isNaN(rank)) throw badPlan(`The priority of ${textOf(id).slice(0, 50)} is not a number`);
    return rank;
  };
  const stories = identified(file.userStories, "Story").map((story) => ({ story, rank: rankOf(story) })).sort((a, b) =>
    a.rank - b.rank
  ).map(({ story }) => story);
  // Some of its forks add `dependsOn`, which goes before the priority.
  const waiting = new Map(stories.map((story) => [story.id, story]));
  const groups: Group[] = [];
  while (waiting.size > 0) {
    const story = waiting.values().find(({ id, dependsOn }) =>
      listOf(dependsOn).map(textOf).every((other) => other === id || !waiting.has(other))
    );
    if (!story) throw badPlan(`The stories depend on each other in a cycle, which ${[...waiting.keys()][0]} waits for`);
    const { id, title, description, acceptanceCriteria, notes, passes, status } = story;
    waiting.delete(id);
    groups.push({
      id,
      prefix: `${id}: `,
      title,
      details: paragraphs([
        ["", description],
        ["Acceptance criteria", acceptanceCriteria],
        ["Notes", notes],
        ["What the whole plan is for", file.description],
      ]),
      // Some forks have a `status` instead.
      isDone: /^(true|done|completed?|passed)$/i.test(String(passes ?? status)),
      steps: [],
      after: new Set(),
    });
  }
  chain(groups.map((group) => [group]));
  // Ralph writes each new feature over the last, with the same ids and another branch.
  const part = textOf(file.branchName);
  return { format: "ralph", title: part.replace(/^ralph\//, "") || textOf(file.project), part, groups };
}
