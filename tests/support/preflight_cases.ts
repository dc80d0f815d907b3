// Set-ups of the four agents, as changes to those of `evals/support/homes.ts`, with what the preflight is to find.
import { merged } from "../../cli/agents/unattended.ts";
import { readText } from "../../cli/platform/files.ts";
import { put } from "./repository.ts";

const CLAUDE = ".claude/settings.json";
const CODEX = ".codex/config.toml";
const GEMINI = ".gemini/settings.json";
const OPENCODE = ".config/opencode/opencode.json";
const NO_TRUST = (text) => text.replace(/\[projects[^]*/, "");
const NO_LOGIN = (text) => text.replace(/env_key.*/, "requires_openai_auth = true");
const [CANNOT_EDIT, LOGGED_OUT] = ["refuse cannot_edit", "refuse logged_out"];
const [TRUST, DIALOG] = ["refuse trust_dialog", "refuse start_dialog"];

export const CASES = {
  claude: {
    "in manual mode": { finds: CANNOT_EDIT },
    "with --allow edits": { allow: "edits", finds: "" },
    "with its own flag": { args: "--permission-mode acceptEdits", finds: "" },
    "with rules for both tools": { args: "--allowedTools Edit Write", finds: "" },
    "with a rule for one tool": { args: "--allowedTools Edit", finds: "unknown cannot_edit" },
    "in its default mode": { files: { [CLAUDE]: () => "{}" }, finds: "" },
    "with a setting": { files: { [CLAUDE]: { permissions: { defaultMode: "acceptEdits" } } }, finds: "" },
    "untrusted": { allow: "edits", files: { ".claude.json": { projects: null } }, finds: TRUST },
    "never run, with --allow all": { allow: "all", files: { ".claude.json": () => "{}" }, finds: "" },
    "never run": { allow: "edits", files: { ".claude.json": { hasCompletedOnboarding: false } }, finds: DIALOG },
    "with a new key": { allow: "edits", env: { ANTHROPIC_API_KEY: "another" }, finds: DIALOG },
    "with no key": { allow: "edits", env: { ANTHROPIC_API_KEY: undefined }, finds: LOGGED_OUT },
    "bypassing": { args: "--dangerously-skip-permissions", env: { IS_SANDBOX: "1" }, finds: DIALOG },
    "with broken settings": { allow: "edits", files: { [CLAUDE]: () => "{" }, finds: "unknown cannot_start" },
    "headless": { isHeadless: true, finds: CANNOT_EDIT },
    "headless, with its own flag": { isHeadless: true, args: "--permission-mode acceptEdits", finds: "" },
    "headless, with another flag": { isHeadless: true, allow: "edits", args: "--bare", finds: "unknown cannot_start" },
  },
  codex: {
    "as usual": { finds: "" },
    "read-only": { args: "-s read-only", finds: CANNOT_EDIT },
    "read-only, with --allow edits": { args: "-s read-only", allow: "edits", finds: "" },
    "untrusted": { allow: "edits", files: { [CODEX]: NO_TRUST }, finds: TRUST },
    "distrusted": { files: { [CODEX]: (text) => text.replace('"trusted"', '"untrusted"') }, finds: TRUST },
    "untrusted, with --allow all": { allow: "all", files: { [CODEX]: NO_TRUST }, finds: "" },
    "with no key": { env: { SCRIPTED_API_KEY: undefined }, finds: LOGGED_OUT },
    "with only a variable": { env: { OPENAI_API_KEY: "key" }, files: { [CODEX]: NO_LOGIN }, finds: LOGGED_OUT },
    "with a login, and --allow all": {
      allow: "all",
      files: { [CODEX]: NO_LOGIN, ".codex/auth.json": { OPENAI_API_KEY: "key" } },
      finds: "",
    },
    "headless": { isHeadless: true, finds: CANNOT_EDIT },
    "headless, with its own flag": { isHeadless: true, args: "--sandbox workspace-write", finds: "" },
  },
  gemini: {
    "as usual": { finds: CANNOT_EDIT },
    "with a setting": { files: { [GEMINI]: { general: { defaultApprovalMode: "auto_edit" } } }, finds: "" },
    "with allowed tools": { files: { [GEMINI]: { tools: { allowed: ["write_file", "replace"] } } }, finds: "" },
    "untrusted": { allow: "edits", files: { ".gemini/trustedFolders.json": () => "{}" }, finds: TRUST },
    "with no key": { allow: "edits", env: { GEMINI_API_KEY: undefined }, finds: LOGGED_OUT },
    "with no way to sign in": { allow: "edits", files: { [GEMINI]: { security: { auth: null } } }, finds: DIALOG },
    "untrusted, with a key in .env and --allow all": {
      allow: "all",
      env: { GEMINI_API_KEY: undefined },
      files: { ".gemini/.env": () => "GEMINI_API_KEY=key\n", ".gemini/trustedFolders.json": () => "{}" },
      finds: "",
    },
  },
  opencode: {
    "as usual": { finds: "" },
    "asking": { files: { [OPENCODE]: { permission: { edit: "ask" } } }, finds: CANNOT_EDIT },
    "planning": { args: "--agent plan", finds: CANNOT_EDIT },
    "asking, with --allow edits": {
      allow: "edits",
      files: { [OPENCODE]: { permission: { edit: "ask", "*": "ask" } } },
      finds: "",
    },
    "asking, with --allow all": { allow: "all", files: { [OPENCODE]: { permission: { "*": "ask" } } }, finds: "" },
    "with an unknown provider": { args: "-m other/model", finds: "unknown logged_out" },
  },
};

/** A change of a file is a function of its text, or JSON to merge in. */
export function applyCase(world, { env, files = {} }) {
  Object.assign(world.env, env);
  for (const [name, change] of Object.entries(files)) {
    const text = readText(`${world.home}/${name}`);
    put(world.home, { [name]: typeof change === "function" ? change(text) : merged(JSON.parse(text ?? "{}"), change) });
  }
}
