import * as z from "zod/mini";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { defineOperation, optionalText, toggle } from "../../platform/operation.ts";
import { type Installation, installation } from "../../platform/self.ts";
import { VERSION } from "../../platform/version.ts";
import { fetchBinary, latestVersion, releaseAddress } from "./releases.ts";
import { replaceProgram } from "./replace.ts";
import { compareVersions, parseVersion } from "./versions.ts";

/** Installations whose files are another tool's, and what updates them. */
const OWNERS: Partial<Record<Installation["method"], { owner: string; advice: string }>> = {
  homebrew: { owner: "was installed by Homebrew", advice: "Run: brew upgrade agentgrid" },
  npm: {
    owner: "was installed by npm",
    advice: "Run `npm install -g` again on a newer tarball, or on the git address. " +
      "Do not use `npm update`: it would look for the name in the registry, where this project is not published.",
  },
  checkout: { owner: "runs from a checkout", advice: "In the checkout, run: git pull && npm run build" },
};

interface Update extends Installation {
  /** The version that ran this command. */
  current: string;
  /** The latest, or the one asked for. */
  release: string;
  result: "updated" | "available" | "current" | "ahead";
}

export default defineOperation({
  effect: "write",
  details: "The download must match its checksum and run before it replaces anything. Open grids carry on. " +
    "It goes back to an older version only if you name that version. Under Homebrew or npm, or in a checkout, " +
    "it says what to run instead.",
  input: z.object({
    version: optionalText("A release (default: the latest)"),
    check: toggle("Only say whether there is a newer one"),
  }),
  commandLine: { arguments: ["version"], examples: ["update --check", "update 1.2.3"] },
  needsCleanUp: true,

  async run(context, input): Promise<Update> {
    const named = input.version === undefined ? undefined : parseVersion(input.version);
    if (input.version !== undefined && !named) {
      throw usageError(`"${input.version}" is not a version`, "For example: 1.2.3");
    }
    if (named && input.check) throw usageError("--check takes no version", "It looks at the latest release.");

    const { method, path } = installation();
    const owned = OWNERS[method];
    if (owned && !input.check) {
      throw new AgentgridError("updated_elsewhere", `This agentgrid ${owned.owner}`, { hint: owned.advice });
    }
    const address = releaseAddress(context);
    if (!address) {
      throw new AgentgridError("no_release_address", "This agentgrid was built with no address for releases", {
        hint: owned?.advice ?? "Run install.sh in an up-to-date clone, or set AGENTGRID_RELEASE_URL.",
      });
    }

    context.progress("Looking for the latest release");
    const release = named ?? await latestVersion(context, address);
    const facts = { method, path, current: VERSION, release };
    const order = compareVersions(release, VERSION);
    if (order === 0) return { ...facts, result: "current" };
    if (order < 0 && !named) return { ...facts, result: "ahead" };
    if (input.check) return { ...facts, result: "available" };

    context.progress(`Downloading agentgrid ${release}`);
    await replaceProgram(context, { path, version: release, fetch: () => fetchBinary(context, address, release) });
    return { ...facts, result: "updated" };
  },

  present: ({ method, path, current, release, result }) =>
    ({
      current: [`agentgrid ${current} is installed already.`],
      ahead: [`agentgrid ${current} is newer than the latest release, ${release}. Nothing was changed.`],
      available: [
        `agentgrid ${release} is out, and this is ${current}.`,
        OWNERS[method]?.advice ?? "Run: agentgrid update",
      ],
      updated: [
        `${path} is now agentgrid ${release}. It was ${current}.`,
        "MCP servers that are running keep the old version until their agents are restarted.",
      ],
    })[result],
});
