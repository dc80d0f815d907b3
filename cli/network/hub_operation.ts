import * as z from "zod/mini";
import { announce } from "../platform/announce.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { absolute } from "../platform/paths.ts";
import { readTextFile } from "../platform/text_input.ts";
import { abortable } from "../platform/time.ts";
import { hubUrlFrom } from "./connect.ts";
import { PORT, startHub } from "./hub/serve.ts";
import { localHubUrl } from "./local_hub.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;
const EVERY_ADDRESS = /^(0\.0\.0\.0|::)$/;

export default defineOperation({
  effect: "write",
  details: "It relays tasks between network agents, and serves each as an A2A endpoint, until it is stopped.",
  input: z.object({
    port: PORT,
    address: optionalText("The address to listen on (default 127.0.0.1). Any other needs TLS, or --insecure"),
    url: optionalText("The hub's address as others know it"),
    tls_cert: optionalText("A PEM file with the certificate"),
    tls_key: optionalText("A PEM file with its key"),
    insecure: toggle("Serve plain HTTP to other machines, who can then read every task and token"),
  }),
  needsCleanUp: true,
  commandLine: { examples: ["hub --port 7430"] },

  async run(context, { port, address = "127.0.0.1", url, tls_cert, tls_key, insecure }): Promise<never> {
    if ((tls_cert === undefined) !== (tls_key === undefined)) {
      throw usageError("--tls-cert and --tls-key go together", "Give both.");
    }
    if (!LOOPBACK.test(address) && !tls_cert && !insecure) {
      throw usageError(
        `Other machines can reach ${address}`,
        "Give --tls-cert and --tls-key, or on a private network --insecure.",
      );
    }
    if (EVERY_ADDRESS.test(address) && !url) {
      throw usageError("The hub needs to know its own address", "For example: --url https://hub.example.net:7430");
    }
    const read = (path: string): Promise<string> => readTextFile(absolute(path, context.cwd));
    const tls = tls_cert && tls_key ? { cert: await read(tls_cert), key: await read(tls_key) } : undefined;
    await using hub = await startHub(context, { port, address, url: url && hubUrlFrom(url), tls });
    if (!hub) {
      throw new AgentgridError("hub_running", `A hub is running already, at ${localHubUrl(context.state)}`, {
        hint: "Use that one, or give this one a state folder of its own with AGENTGRID_HOME.",
      });
    }
    await announce(context, { url: hub.url }, [hub.url]);
    return await abortable(new Promise<never>(() => {}), context.signal);
  },
  present: () => [],
});
