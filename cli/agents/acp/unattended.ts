import { ALLOW_HINT, type Conditions, type Obstacle, possible, type Unattended } from "../unattended.ts";

const UNKNOWN_LOGIN_HINT = "Set its key at the start of its `acp` command, as in KEY=value, and try one task.";

function editObstacles({ allow, isHeadless }: Conditions): Obstacle[] {
  const message = isHeadless ? "would have any edit refused that it asks about" : "may ask before it edits";
  return allow ? [] : [possible("cannot_edit", message, ALLOW_HINT)];
}

/** An allowance needs no arguments: our client answers what the agent asks. */
export function unattendedOf(vendors: Unattended | undefined): Unattended {
  return {
    allowing: { edits: [], all: [] },
    ownState: (setup, repository) =>
      vendors?.ownState(setup, repository) ?? { files: {}, logins: {}, links: {}, env: {} },
    obstacles(setup, conditions) {
      const login = vendors?.obstacles(setup, { ...conditions, isHeadless: true })
        .filter(({ code }) => code === "logged_out");
      const inSandbox = conditions.allow === "all"
        ? [possible("logged_out", "sees none of its settings in the sandbox", UNKNOWN_LOGIN_HINT)]
        : [];
      return [...login ?? inSandbox, ...editObstacles(conditions)];
    },
  };
}
