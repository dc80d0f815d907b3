// The web app imports this file, so it must use no system API.

/** The prompt is in, or will go in by itself, so sending it again would repeat it. */
export function isAccepted(delivery: string | undefined): boolean {
  return delivery === "confirmed" || delivery === "typed" || delivery === "queued";
}
