// What a worker sees of its repository. It changes none of it: hooks and settings there run outside the sandbox, and
// every branch shares the objects.
import { namesIn, readText } from "../platform/files.ts";

const SECRET_SECTION = /^[ \t]*\[(credential|http|url|sendemail|github|gitlab|lfs)\b[^]*?(?=^[ \t]*\[|(?![^]))/gim;
const USER_IN_URL = /(?<=\bhttps?:\/\/)[^/@\s]+@/gi;

/** `config` is set if the repository's own holds a key, and is then to be shown in its place. */
export function repositoryView(repository: string): { readable: string[]; config?: string } {
  const own = readText(`${repository}/config`) ?? "";
  const config = own.replace(SECRET_SECTION, "").replace(USER_IN_URL, "");
  if (config === own) return { readable: [repository] };
  // A file that was only covered would come back into sight as soon as git replaced it.
  const names = namesIn(repository).filter((name) => !/^(config.*|modules)$/.test(name));
  return { readable: names.map((name) => `${repository}/${name}`), config };
}
