import { AgentgridError } from "../platform/errors.ts";

const MAX_BYTES = 1024 ** 3;
const MAX_FILES = 200_000;

/** Gives a function to call with each file's size. It throws once the transfer is past the limit. */
export function transferMeter(direction: "upload" | "download", hint: string): (size: number) => void {
  let [bytes, files] = [0, 0];
  return (size) => {
    bytes += size;
    files++;
    if (bytes <= MAX_BYTES && files <= MAX_FILES) return;
    const limit = bytes > MAX_BYTES ? "1 GB" : "200,000 files";
    throw new AgentgridError(`${direction}_too_large`, `The ${direction} is past the limit of ${limit}`, { hint });
  };
}
