import * as z from "zod/mini";
import { defineOperation, toggle } from "../platform/operation.ts";
import { homeOf } from "./origin.ts";
import { commandsOf, PROJECT_FILE, readProject, requireTrust } from "./project.ts";

export default defineOperation({
  effect: "write",
  details: "`setup` and `check` run only once you have allowed them. A command that changes must be allowed again.",
  input: z.object({ yes: toggle("Do not ask"), revoke: toggle("Take back all trust in this repository's commands") }),
  commandLine: { shortFlags: { y: "yes" } },

  async run(context, { yes, revoke }): Promise<{ repository: string; trusted: Record<string, string> }> {
    const home = homeOf(context, context.cwd);
    if (revoke) {
      context.store.run("DELETE FROM trusted WHERE repository = ?", home.repository);
      return { repository: home.checkout, trusted: {} };
    }
    const project = readProject(home);
    await requireTrust(context, home, { project, needed: [project.setup, project.check], trust: yes });
    return { repository: home.checkout, trusted: commandsOf(project) };
  },
  present: ({ trusted }) =>
    Object.keys(trusted).length > 0
      ? Object.entries(trusted).map(([name, command]) => `Trusted ${name}: ${command}`)
      : [`No command of ${PROJECT_FILE} is trusted here.`],
});
