// Makes the single binary, at dist/binary/agentgrid or the path given.
import { dirname, resolve } from "node:path";
import { messageOf } from "../cli/platform/errors.ts";
import { unlessMissing } from "../cli/platform/files.ts";
import { outputOf } from "../cli/platform/programs.ts";
import { RUNTIME_FLAGS } from "../cli/platform/self.ts";
import { VERSION } from "../cli/platform/version.ts";
import { bundle, ROOT } from "./bundle.ts";

/** Runs `deno compile`, and returns its list of what it embedded. */
export async function compile(output: string): Promise<string> {
  // Inside the project, Deno would embed all of node_modules.
  const folder = Deno.makeTempDirSync({ prefix: "agentgrid-compile-" });
  try {
    // Unlike the bundle that is run from disk, this one keeps its import() literal, so Deno finds every chunk.
    for (const { name, text } of await bundle()) Deno.writeTextFileSync(`${folder}/${name}`, text);
    const { success, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["compile", ...RUNTIME_FLAGS, "--no-check", "--app-name", "agentgrid", "--output", output, "main.js"],
      cwd: folder,
      env: { NO_COLOR: "1" },
    }).output();
    const report = new TextDecoder().decode(stderr);
    if (!success) {
      throw new Error(
        `deno compile failed: ${/^error: (.*?)(\n\nStack backtrace|$(?!\n))/ms.exec(report)?.[1] ?? report}`,
      );
    }
    return report;
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

async function makeBinary(output: string): Promise<void> {
  const temporary = `${output}.${Deno.pid}.tmp`;
  Deno.mkdirSync(dirname(output), { recursive: true });
  try {
    await compile(temporary);
    // With any runtime but Deno's own `denort`, the compile succeeds but outputs the bare runtime, so check the result.
    const answer = (await outputOf([temporary, "--version"], { env: {}, limitMs: 60_000 }))?.split("\n")[0];
    if (answer !== `agentgrid ${VERSION}`) {
      throw new Error(`The output is not a standalone agentgrid: to --version it says "${answer ?? ""}"`);
    }
    Deno.renameSync(temporary, output);
  } finally {
    unlessMissing(() => Deno.removeSync(temporary));
  }
}

if (import.meta.main) {
  const output = resolve(Deno.args[0] ?? `${ROOT}/dist/binary/agentgrid`);
  await makeBinary(output).catch((error) => {
    Deno.stderr.writeSync(new TextEncoder().encode(`${messageOf(error).trim()}\n`));
    Deno.exit(1);
  });
}
