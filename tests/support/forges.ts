// Runs one scenario on a real Gitea, and through the real `gh` on a stand-in for GitHub.
import { forgeProgram } from "./hosted.ts";

export const FORGES = ["gitea", "github"];

const PROGRAMS = { gitea: "gitea", github: "gh" };

export const WITH_GH = { ignore: !forgeProgram("gh") };

export async function hostOn(kind, options) {
  return kind === "gitea"
    ? await (await import("./gitea.ts")).OnGitea.make(options)
    : await (await import("./github.ts")).OnGitHub.make(options);
}

/** `scenario` gets an empty repository of its own. */
export function forgeTest(kind, name, scenario, options) {
  const isMissing = !forgeProgram(PROGRAMS[kind]);
  const title = `${kind}: ${name}${isMissing ? ` (skipped: ${PROGRAMS[kind]} is not installed)` : ""}`;
  Deno.test(title, { ignore: isMissing }, async () => {
    await using hosted = await hostOn(kind, options);
    await scenario(hosted);
  });
}

/** Gives a world the login, and its project, which must be a repository, the remote. */
export async function logIn(world, hosted) {
  Object.assign(world.env, hosted.env);
  if (hosted.bin) Deno.symlinkSync(`${hosted.bin}/gh`, `${world.bin}/gh`);
  await hosted.connect(world.project);
}
