import * as z from "zod/mini";
import { commandLineOnly, described, optionalText, toggle } from "../platform/operation.ts";

export const TRUST = commandLineOnly(toggle("Allow the commands in .agentgrid.json, now and until they change"));
export const BASE = optionalText("The branch or commit to start from (default: the current one)");
export const CHECK = optionalText(
  "The shell line that judges the work (default: `check` in .agentgrid.json). An agent's is run after the project's",
);
export const CHECK_LIMIT = optionalText(
  "Stop a check, set-up or hook after so long, such as 90s or 10m (default: `check_limit` in .agentgrid.json, or 30m)",
);
export const NO_VERIFY = toggle("Do not run the commit hooks");
export const SANDBOX = toggle("Run the check through `sandbox-run`");

export const ON = commandLineOnly(
  described(
    z.optional(z.array(z.string())),
    "Where agents work: POOL[:SLOTS],… of `local`, hosts, `kubernetes` and `e2b`",
  ),
);
export const CHECK_ON = commandLineOnly(optionalText("Run the checks on this pool"));
