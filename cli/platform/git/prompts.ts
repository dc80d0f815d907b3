import type { GitSettings } from "./client.ts";

/** Has git, its credential helpers and ssh fail where they would ask a person. */
export const NO_PROMPTS: GitSettings = {
  env: {
    GIT_TERMINAL_PROMPT: "0",
    GIT_ASKPASS: "",
    GCM_INTERACTIVE: "never",
    // ssh would otherwise ask on the terminal, whatever its stdin is.
    SSH_ASKPASS: "false",
    SSH_ASKPASS_REQUIRE: "force",
  },
  config: ["credential.interactive=false"],
};
