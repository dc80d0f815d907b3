// Saves a picture from the web app where an agent can read it. A prompt then names the file.
import * as z from "zod/mini";
import { usageError } from "../platform/errors.ts";
import { makeFolder } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { defineOperation } from "../platform/operation.ts";
import { pictureFolderOf } from "../sandbox/own_state.ts";
import { lookUpAgent } from "../terminal/registry/targets.ts";

/** How each format begins, in base64. */
const FORMATS = { png: "iVBORw0KGg", jpg: "/9j/" };

export default defineOperation({
  effect: "write",
  input: z.object({ target: z.string(), base64: z.base64() }),
  async run(context, { target, base64 }): Promise<{ path: string }> {
    const [extension] = Object.entries(FORMATS).find(([, start]) => base64.startsWith(start)) ?? [];
    if (!extension) throw usageError("That is neither a PNG nor a JPEG picture", "Choose another file.");
    const { record: { id, program: { cwd, traits } } } = await lookUpAgent(context, { target });
    const folder = traits.allow === "all" ? pictureFolderOf(context, cwd) : `${context.state.agentFolder(id)}/images`;
    const path = `${folder}/${newId(8)}.${extension}`;
    makeFolder(folder);
    Deno.writeFileSync(path, Uint8Array.fromBase64(base64), { mode: 0o600 });
    return { path };
  },
  present: () => [],
});
