import { AgentgridError, causeOf, usageError } from "./errors.ts";

const MAX_TEXT_BYTES = 1024 * 1024;

function tooLong(): AgentgridError {
  return usageError("The text is longer than 1 MB", "Put it in a file, and ask the agent to read that.");
}

/** Reads UTF-8 text, and gives up as soon as it is past the limit. */
export async function readLimited(stream: ReadableStream<Uint8Array>, origin: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > MAX_TEXT_BYTES) throw tooLong();
    chunks.push(chunk);
  }
  const bytes = await new Blob(chunks as BlobPart[]).arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw usageError(`${origin} is not UTF-8 text`, "Save it as UTF-8, and send it again.");
  }
}

export async function readTextFile(path: string): Promise<string> {
  try {
    return await readLimited((await Deno.open(path)).readable, path);
  } catch (error) {
    if (error instanceof AgentgridError) throw error;
    const cause = causeOf(error);
    throw new AgentgridError("unreadable_file", `Cannot read ${path}: ${cause}`, { hint: "Check the path." });
  }
}

export function checkLength(text: string): void {
  if (text.length * 3 > MAX_TEXT_BYTES && new TextEncoder().encode(text).length > MAX_TEXT_BYTES) throw tooLong();
}
