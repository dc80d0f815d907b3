// Finds credentials in prose. Unlike a command line, prose is full of words such as "token", so a shape has to match.
import manifest from "../../package.json" with { type: "json" };
import { MASK } from "./secrets.ts";

/** Changes whenever the rules do. Raise the number with any change here. */
export const RULES_VERSION = `2 ${manifest.dependencies["@secretlint/secretlint-rule-preset-recommend"]}`;

const PEM_LABEL = String.raw`[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`;
/** Not a variable, a placeholder or a path. */
const LITERAL = String.raw`(?![$<{%*(\[/~.])`;
const ASSIGNED = String.raw`\\?["'\x60*]{0,3}[ \t]{0,40}(?:=>|:=|[:=]| is:? )\*{0,2}[ \t]{0,40}\\?["'\x60]?${LITERAL}`;
const VALUE = String.raw`[^\s"'\x60\\]`;
/** How the keys of model providers and of other services start, in any of their versions. */
const PREFIXES = "sk-|xai-|pplx-|nvapi-|r8_|tvly-|e2b_|tskey-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|" +
  "pypi-|xapp-|do[por]_v1_|sbp_|sb_secret_|sntry[su]_|ATATT|AGE-SECRET-KEY-";

// These rules cover what secretlint's do not. In each, group 1 is the credential, and ends the match.

/** Credentials that are recognised by their own format. */
const BY_SHAPE = [
  new RegExp(String.raw`(?:(?<![^\W_])|(?<=\\n))((?:${PREFIXES})(?=[\w-]{0,200}?[^\W_]{16})[\w-]{20,}=*)`, "g"),
  // A Telegram bot's token, and what lets anyone post to a Discord channel.
  /(?<!\d)(\d{8,10}:AA[\w-]{33})/g,
  /discord(?:app)?\.com\/api\/webhooks\/\d+\/([\w-]{20,})/g,
  /(AIza[\w-]{30,}|\bya29\.[\w.-]{30,}|\bGOCSPX-[\w-]{20,}|\b(?:token|invite)_[\da-f]{48})/g,
  // A JSON Web Token.
  /(?<![\w-])(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*)/g,
];

/** Credentials that are recognised by the text before them. */
const BY_CONTEXT = [
  // A private key, also one that is encrypted, quoted or cut short.
  new RegExp(
    String
      .raw`(-----BEGIN ${PEM_LABEL}(?:(?:(?!-----)[^]){0,20000}-----END ${PEM_LABEL}|(?:(?:[\s>]|\\n){1,40}[\w+/=]{16,})+))`,
    "g",
  ),
  /(?:Bearer|[Aa]uthorization: {0,9}(?:[Bb]asic|bearer|[Tt]oken)) {1,9}((?=[a-z_.-]{0,99}[A-Z\d])[\w.~+/-]{16,}=*)/g,
  // The password of a URL.
  new RegExp(String.raw`://[^\s:/@]{0,200}:${LITERAL}([^\s/"',]{1,200})(?=@)`, "g"),
  // A token that stands for the user in a URL, and a password that curl is given.
  /:\/\/((?=[\w-]{0,99}\d)[\w-]{20,200})(?=@)/g,
  new RegExp(String.raw`\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,200}:${LITERAL}(${VALUE}+)`, "g"),
  // The value of a flag that is named like a credential.
  new RegExp(
    String.raw`--(?:[a-z-]{0,30}(?:api-?key|token|secret)|password) ["']?${LITERAL}((?=\S{0,99}\d)${VALUE}{8,})`,
    "g",
  ),
  // A variable that is named like a credential.
  new RegExp(
    String.raw`(?:(?:API|ACCESS|SECRET|PRIVATE)_?KEY|TOKEN|SECRET|PASSWORD|PASSWD)=["']?${LITERAL}(${VALUE}{8,})`,
    "g",
  ),
  // Any other such name, if its value has a digit and so is unlikely to be a word or an identifier.
  new RegExp(String.raw`(?:key|token|secret)${ASSIGNED}((?=[\w+/=.-]{0,99}\d)[\w+/=.-]{19,}[\w+/=-])`, "gi"),
  new RegExp(String.raw`pass(?:word|wd|phrase)${ASSIGNED}((?=[^\s(]{0,99}\d)${VALUE}{6,})`, "gi"),
];

/** Each credential that is known by its shape is in a word at least this long. Most lines have none. */
const LONG_WORD = 20;
const LONGEST_LITERAL = 1000;

function isInWord(code: number): boolean {
  return code > 32 && code < 127;
}

/** It looks back from where a long word would end, and so skips most characters, as a regular expression does not. */
function linesWithLongWords(text: string): string[] {
  const lines: string[] = [];
  for (let last = LONG_WORD - 1; last < text.length;) {
    let gap = last;
    while (gap > last - LONG_WORD && isInWord(text.charCodeAt(gap))) gap--;
    if (gap === last - LONG_WORD) {
      const end = text.indexOf("\n", last);
      gap = end < 0 ? text.length : end;
      lines.push(text.slice(text.lastIndexOf("\n", last) + 1, gap));
    }
    last = gap + LONG_WORD;
  }
  return lines;
}

/** Line breaks stay, so that what follows keeps its line number. */
function maskOf(credential: string): string {
  return MASK + credential.replace(/[^\r\n]+/g, "");
}

function maskBy(rules: readonly RegExp[], text: string): string {
  return rules.reduce(
    (text, rule) => text.replace(rule, (match, found: string) => match.slice(0, -found.length) + maskOf(found)),
    text,
  );
}

/** A regular expression can hold only so long a literal. */
function patternOf(credential: string): string {
  const rest = credential.length - LONGEST_LITERAL;
  return RegExp.escape(credential.slice(0, LONGEST_LITERAL)) + (rest > 0 ? `[^]{${rest}}` : "");
}

/** The text with `***` in place of each credential of a known shape. */
export async function maskCredentials(text: string): Promise<string> {
  const masked = maskBy(BY_CONTEXT, text);
  const suspects = linesWithLongWords(masked).join("\n");
  if (suspects === "") return masked;
  const { credentialsIn } = await import("./secretlint.ts");
  const shaped = BY_SHAPE.flatMap((rule) => Array.from(suspects.matchAll(rule), ([, found = ""]) => found));
  const found = [...new Set([...shaped, ...credentialsIn(suspects)])];
  if (found.length === 0) return masked;
  // The longest first, since one may start with another.
  const any = found.sort((a, b) => b.length - a.length).map(patternOf).join("|");
  return masked.replace(new RegExp(any, "g"), maskOf);
}
