// Finds credentials in prose. Unlike a command line, prose is full of words such as "token", so a shape has to match.
import manifest from "../../package.json" with { type: "json" };
import { MASK } from "./secrets.ts";

/** Changes whenever the rules do. Raise the number with any change here. */
export const RULES_VERSION = `1 ${manifest.dependencies["@secretlint/secretlint-rule-preset-recommend"]}`;

const PEM_LABEL = String.raw`[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`;
/** Not a variable, a placeholder or a path. */
const LITERAL = String.raw`(?![$<{%*(\[/~.])`;
const ASSIGNED = String.raw`\\?["'\x60*]{0,3}[ \t]{0,40}(?:=>|:=|[:=]| is:? )\*{0,2}[ \t]{0,40}\\?["'\x60]?${LITERAL}`;
const VALUE = String.raw`[^\s"'\x60\\]`;

/** What secretlint's rules leave out. In each, group 1 is the credential, and ends the match. */
const OWN_RULES = [
  // A private key, also one that is encrypted, quoted or cut short.
  new RegExp(
    String
      .raw`(-----BEGIN ${PEM_LABEL}(?:(?:(?!-----)[^]){0,20000}-----END ${PEM_LABEL}|(?:(?:[\s>]|\\n){1,40}[\w+/=]{16,})+))`,
    "g",
  ),
  // The keys of model providers and of E2B, in any of their versions, and a hub's tokens.
  /(?:\b|(?<=\\n))((?:sk-|xai-|pplx-|e2b_|tskey-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|pypi-)(?=[\w-]{0,200}?[^\W_]{16})[\w-]{20,})/g,
  /(AIza[\w-]{30,}|\bya29\.[\w.-]{30,}|\bGOCSPX-[\w-]{20,}|\b(?:token|invite)_[\da-f]{48})/g,
  // A JSON Web Token.
  /(?<![\w-])(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*)/g,
  /(?:Bearer|Authorization: {0,9}(?:Basic|[Tt]oken)) {1,9}((?=[a-z_.-]{0,99}[A-Z\d])[\w.~+/-]{16,}=*)/g,
  // The password of a URL.
  new RegExp(String.raw`://[^\s:/@]{0,200}:${LITERAL}([^\s@/]{1,200})(?=@)`, "g"),
  // A variable that is named like a credential.
  new RegExp(
    String.raw`(?:(?:API|ACCESS|SECRET|PRIVATE)_?KEY|TOKEN|SECRET|PASSWORD|PASSWD)=["']?${LITERAL}(${VALUE}{8,})`,
    "g",
  ),
  // Any other name, if its value has a digit, and so is no word or name of code.
  new RegExp(String.raw`(?:key|token|secret)${ASSIGNED}((?=[\w+/=.-]{0,99}\d)[\w+/=.-]{19,}[\w+/=-])`, "gi"),
  new RegExp(String.raw`pass(?:word|wd|phrase)${ASSIGNED}((?=[^\s(]{0,99}\d)${VALUE}{6,})`, "gi"),
];

/** Each credential that secretlint knows is in a word at least this long. Most lines have none, and need no library. */
const LONG_WORD = /(?<![!-~])[!-~]{20}/g;

function linesWithLongWords(text: string): string[] {
  const lines: string[] = [];
  LONG_WORD.lastIndex = 0;
  for (let match; (match = LONG_WORD.exec(text));) {
    const end = text.indexOf("\n", match.index);
    LONG_WORD.lastIndex = end < 0 ? text.length : end;
    lines.push(text.slice(text.lastIndexOf("\n", match.index) + 1, LONG_WORD.lastIndex));
  }
  return lines;
}

/** Line breaks stay, so that what follows keeps its line number. */
function maskOf(credential: string): string {
  return MASK + credential.replace(/[^\r\n]+/g, "");
}

/** The text with `***` in place of each credential of a known shape. */
export async function maskCredentials(text: string): Promise<string> {
  const masked = OWN_RULES.reduce(
    (text, rule) => text.replace(rule, (match, found: string) => match.slice(0, -found.length) + maskOf(found)),
    text,
  );
  const suspects = linesWithLongWords(masked);
  if (suspects.length === 0) return masked;
  const { credentialsIn } = await import("./secretlint.ts");
  return credentialsIn(suspects.join("\n")).reduce((text, found) => text.replaceAll(found, maskOf(found)), masked);
}
