import discussion from "../../skills/agentgrid-discussion/SKILL.md" with { type: "text" };
import orchestrate from "../../skills/agentgrid-orchestrate/SKILL.md" with { type: "text" };
import sessions from "../../skills/agentgrid-sessions/SKILL.md" with { type: "text" };
import team from "../../skills/agentgrid-team/SKILL.md" with { type: "text" };
import basics from "../../skills/agentgrid/SKILL.md" with { type: "text" };

/** The Agent Skills that every host shares, by their paths in a skills folder. */
export const SKILLS: Readonly<Record<string, string>> = {
  "agentgrid/SKILL.md": basics,
  "agentgrid-discussion/SKILL.md": discussion,
  "agentgrid-orchestrate/SKILL.md": orchestrate,
  "agentgrid-sessions/SKILL.md": sessions,
  "agentgrid-team/SKILL.md": team,
};
