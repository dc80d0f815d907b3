// Any agent that speaks the Agent Client Protocol. In a pane, our own client (`_acp`) runs it and shows the conversation.
import { basename } from "../../platform/paths.ts";
import { selfCommand } from "../../platform/self.ts";
import type { Adapter, Launch, LaunchRequest, Terminal, TerminalAdapter } from "../adapter.ts";
import type { Place } from "../probe.ts";
import { HOOK_NAME, REFUSAL_HOOK } from "../refusals.ts";
import { GRAMMAR, withoutModel } from "./arguments.ts";
import { takesHook } from "./limits.ts";
import { read, readBox } from "./screen.ts";
import { type Header, readHeader, readTurns, transcriptFolder, transcriptPath } from "./transcript.ts";

const NOTHING = /(?!)/;

function terminalOf(name: string, vendor: Adapter | undefined): Terminal {
  const pathOf = (place: Place, id: string): string => transcriptPath(transcriptFolder(name, place), id);
  const headerOf = (place: Place, id: string): Header | undefined => readHeader(pathOf(place, id));

  function launch(request: LaunchRequest): Launch {
    const { args, addedModel, resume, fork, place, allow, folder, assetFolder } = request;
    const conversation = resume ?? crypto.randomUUID();
    const { args: own, model } = withoutModel(args, addedModel);
    const flags = {
      name,
      transcripts: transcriptFolder(name, place),
      [resume ? "resume" : "conversation"]: conversation,
      fork: resume ? undefined : fork?.conversation,
      model,
      allow,
      ...takesHook(name) && { hook: `${assetFolder}/${HOOK_NAME}`, refusals: folder },
    };
    const words = Object.entries(flags).flatMap(([flag, value]) => value ? `--${flag}=${value}` : []);
    return { client: [...selfCommand(), "_acp", ...words, "--"], args: own, conversation };
  }

  return {
    nonInteractive: { commands: [], flags: [] },
    assets: (): Record<string, string> => takesHook(name) ? { [HOOK_NAME]: REFUSAL_HOOK } : {},
    grammar: GRAMMAR,
    modes: { ways: {}, flags: [], read: () => undefined },
    launch,
    canFork: (place, conversation) => Boolean(headerOf(place, conversation)?.canFork),
    inheritedTrustArgs: (checkout, argv) =>
      basename(argv[0] ?? "") === vendor?.name && vendor.terminal?.inheritedTrustArgs?.(checkout, argv) || [],
    startsAlone: vendor?.terminal?.startsAlone ?? false,
    firstRunArgs: (place) => vendor?.terminal?.firstRunArgs?.(place),

    read,
    screenRules: [],
    readBox,
    keyboard: {
      pastePlaceholder: new RegExp(NOTHING, "g"),
      pasteSettleMs: 0,
      bangRunsShell: false,
      quitWords: [],
      interruptKeys: ["Escape"],
    },
    async dialogs() {
      const { readDialog } = await import("./dialogs.ts");
      return { read: (probe) => readDialog(name, probe) };
    },
    readTurns: (place, id, since) => readTurns(pathOf(place, id), since),
    whyNotResumable: (place, id) =>
      headerOf(place, id)?.canResume === false ? `${name} does not offer to load a conversation over ACP` : undefined,
  };
}

/** `vendor` is the adapter of the same agent in its own terminal, if it has one. That knows where its login is. */
export function acpAdapter(name: string, vendor: Adapter | undefined): TerminalAdapter {
  return {
    name,
    title: name,
    installCommand: "",
    isDeclared: true,
    settingsVariables: vendor?.settingsVariables ?? [],
    parentMarkers: NOTHING,
    loginVariables: vendor?.loginVariables ?? NOTHING,
    loginAt: (place, args) => vendor?.loginAt(place, args) ?? [place.settings.HOME],
    sandboxedAt(base) {
      const folder = `${base}/${name}`;
      return vendor?.sandboxedAt(base) ?? { folder, settings: { XDG_DATA_HOME: folder, XDG_STATE_HOME: folder } };
    },
    permissionsIn: () => ({}),
    unattended: async () => (await import("./unattended.ts")).unattendedOf(await vendor?.unattended()),
    terminal: terminalOf(name, vendor),
    history: async () => (await import("./history.ts")).historyOf(name, await vendor?.history?.()),
    headless: async () => (await import("./headless.ts")).headlessOf(name),
  };
}
