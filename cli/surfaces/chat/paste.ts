// Readline would take each line of a paste for a command. Here a paste becomes part of one line, with symbols for its
// line ends and tabs.
import process from "node:process";
import { Transform } from "node:stream";
import { write } from "../command/terminal.ts";

const [START, END] = ["\x1b[200~", "\x1b[201~"];

function withControlSymbols(pasted: string): string {
  return pasted.replace(/[\r\n]+$/, "").replace(/\r\n?|\n/g, "␊").replaceAll("\t", "␉").replace(/\p{Cc}/gu, "");
}

export function withoutControlSymbols(line: string): string {
  return line.replaceAll("␊", "\n").replaceAll("␉", "\t");
}

/** The terminal's keys, for readline. */
export function openKeys(): Transform & Disposable {
  let unfinished = "";
  const keys = new Transform({
    decodeStrings: false,
    transform(chunk: string, _encoding, done): void {
      const [typed = "", ...pastes] = (unfinished + chunk).split(START);
      unfinished = pastes.at(-1)?.includes(END) === false ? START + pastes.pop() : "";
      const whole = pastes.map((paste) => {
        const [pasted = "", ...after] = paste.split(END);
        return withControlSymbols(pasted) + after.join("");
      });
      done(null, typed + whole.join(""));
    },
  });
  process.stdin.setEncoding("utf8").pipe(keys);
  return Object.assign(keys, {
    // Readline calls it at its start and its end, and around Ctrl-Z.
    setRawMode(isRaw: boolean): void {
      process.stdin.setRawMode(isRaw);
      write(Deno.stdout, `\x1b[?2004${isRaw ? "h" : "l"}`);
    },
    [Symbol.dispose]: (): void => void process.stdin.unpipe(keys).pause(),
  });
}
