import type { McpServer } from "../../agents/headless.ts";
import type { Fields } from "../../platform/fields.ts";
import type { Environment } from "../../platform/state_folder.ts";

/** The servers that every turn gets from us. */
export const OUR_SERVERS = { network: "network", custom: "tools" } as const;

interface Place {
  root: string;
  env: Environment;
}

function serverIn(server: Fields, { root, env }: Place): McpServer {
  server.refuseUnknownKeys(["command", "args", "env", "url", "headers", "type"]);
  // So that a secret need not be in the file.
  const filled = (text: string): string =>
    text.replace(/\$\{(\w+)\}/g, (_, name) => {
      if (env[name] === undefined) throw server.fault(undefined, `uses the variable ${name}, which is not set`);
      return env[name];
    });
  function pairs(key: string): Record<string, string> {
    const fields = server.map(key);
    return Object.fromEntries(
      Object.keys(fields?.values ?? {}).map((name) => [name, filled(fields?.text(name) ?? "")]),
    );
  }
  const [command, url, type] = [server.text("command"), server.text("url"), server.text("type")];
  if (type !== undefined && !/^(stdio|http)$/i.test(type)) throw server.fault("type", "must be stdio or http");
  if (url && !command) return { url: filled(url), headers: pairs("headers") };
  if (url || !command) throw server.fault(undefined, "needs either a command or a url");
  // It starts in the project's folder, since its paths were written there.
  const words = [command, ...server.texts("args") ?? []].map(filled);
  return { command: "/bin/sh", args: ["-c", 'cd "$0" && exec "$@"', root, ...words], env: pairs("env") };
}

export function serversIn(servers: Fields | undefined, place: Place): Record<string, McpServer> {
  if (!servers) return {};
  return Object.fromEntries(
    Object.keys(servers.values).map((name) => {
      if (!/^[\w-]+$/.test(name)) throw servers.fault(name, "can have only letters, digits, - and _ in its name");
      if (Object.values<string>(OUR_SERVERS).includes(name)) {
        throw servers.fault(name, "is the name of one of our own servers");
      }
      const server = servers.object(name);
      if (!server) throw servers.fault(name, "needs either a command or a url");
      return [name, serverIn(server, place)];
    }),
  );
}
