// Reads the URL of a git remote.

export interface Address {
  /** In lower case, with no port. */
  hostname: string;
  /** The scheme, host and port of a remote that is reached over HTTP. Null for one over ssh. */
  origin: string | null;
  /** Such as `owner/name`, with no `.git`. */
  path: string;
}

/** Undefined for a folder, and for a remote helper's own kind of address. */
export function addressOf(remoteUrl: string): Address | undefined {
  const [, host, rest] = /^(?:[^@/:]+@)?(\[[^\]/]+\]|[^@/:]+):(?!\/\/|:)(.+)$/.exec(remoteUrl) ?? [];
  const url = URL.parse(host ? `ssh://${host}/${rest}` : remoteUrl);
  if (!url?.hostname || !/^(https?|ssh|git|git\+ssh|ssh\+git):$/.test(url.protocol)) return undefined;
  const path = url.pathname.split("/").filter(Boolean).join("/").replace(/\.git$/, "");
  return { hostname: url.hostname.toLowerCase(), origin: url.protocol.startsWith("http") ? url.origin : null, path };
}

/** A user's name in a URL can be a token too. */
export function withoutUserInfo(text: string): string {
  return text.replace(/(https?:\/\/)[^\s/]*@/gi, "$1");
}

/** A branch's name as part of a URL's path. */
export function encodePath(name: string): string {
  return name.split("/").map(encodeURIComponent).join("/");
}
