import type { Environment } from "./state_folder.ts";

export const MASK = "***";

const FORGE_TOKEN = /^(?:(?:GH|GITHUB)(?:_ENTERPRISE)?|GITEA(?:_SERVER)?|FORGEJO)_TOKEN$/;

/** The variables without those that log in to a forge, but for the ones that are named. */
export function withoutForgeTokens(env: Environment, kept: readonly string[] = []): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !FORGE_TOKEN.test(name) || kept.includes(name)));
}

const SECRET_WORD = "(?:key|token|secret|password|passwd|credentials?)";
const VALUE = `("[^"]*"|'[^']*'|[^\\s'"]+)`;
const SECRETS = [
  // NAME=value, also as a dotted setting, and --flag value.
  `((?:^|[\\s'";&|(\`?])(?:[\\w.]*${SECRET_WORD}=|--[\\w-]*${SECRET_WORD}[= ]))${VALUE}`,
  // A key of inline JSON, and a header.
  `(${SECRET_WORD}\\\\?"\\s*:\\s*\\\\?")[^"\\\\]+`,
  `((?:\\bBearer|Authorization: *Basic|-${SECRET_WORD}:) +)[^\\s'"]+`,
  // The password of a URL.
  `(://[^\\s:/@]*:)[^\\s@/]+(?=@)`,
  // Keys with a vendor's known prefix.
  `((?:^|[\\s'"=]))(?:sk-|gh[pousr]_|github_pat_|xox[abp]-|AIza)[\\w-]{16,}`,
].map((source) => new RegExp(source, "gi"));

/** A command line as it is stored and shown: without anything that is named or shaped like a key or password. */
export function withoutSecrets(line: string): string {
  return SECRETS.reduce((text, secret) => text.replace(secret, `$1${MASK}`), line);
}
