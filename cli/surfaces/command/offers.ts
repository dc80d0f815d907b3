import type { Offer } from "../../platform/operation.ts";
import { render } from "../render.ts";
import { displayOf, write } from "./terminal.ts";

/** Reads one key, and returns the words of the command that it picks, if any. */
export function chooseOffer(offers: readonly Offer[]): readonly string[] | undefined {
  const spans = [...offers, { key: "q", label: "quit" }].flatMap((
    { key, label },
  ) => [{ text: key, tone: "busy" as const }, ` ${label}  `]);
  const bytes = new Uint8Array(64);
  Deno.stdin.setRaw(true);
  write(Deno.stdout, render(["", { spans }], displayOf(Deno.stdout)));
  const typed = new TextDecoder().decode(bytes.subarray(0, Deno.stdin.readSync(bytes) ?? 0));
  Deno.stdin.setRaw(false);
  const offer = offers.find(({ key }) => key === typed);
  if (!offer?.question) return offer?.words;
  const answer = prompt(offer.question)?.trim();
  return answer ? [...offer.words, "--", answer] : undefined;
}
