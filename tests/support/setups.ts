// The machines that users have, each as a change to a world.
import { cpSync } from "node:fs";
import { readText, statOf } from "../../cli/platform/files.ts";
import { DENO_RUN } from "../../cli/platform/self.ts";
import { shellLine } from "../../cli/platform/shell.ts";
import { installed, script } from "./programs.ts";
import { put } from "./repository.ts";
import { REPOSITORY, World } from "./world.ts";

const UNUSED_ID = 54_321;

const CUSTOM_CONFIG = `set -g prefix C-a
unbind -a
set -g base-index 1
set -g pane-base-index 1
set -g renumber-windows on
set -g mouse on
set -g mode-keys vi
set -g history-limit 50
set -g default-terminal screen
set -g default-command 'exit 1'
set -g default-size 10x5
set -g status 2
set -g status-position top
set -g status-right '#(date)'
set -g pane-border-status bottom
set -g pane-border-format mine
set -g set-titles on
set -g allow-rename on
set -g automatic-rename-format '#{b:pane_current_path}'
set -g monitor-activity on
set -g alternate-screen off
set -g aggressive-resize on
set -g remain-on-exit on
set -g synchronize-panes on
set -g destroy-unattached on
set -g exit-empty off
set -g buffer-limit 1
set -g update-environment 'PATH HOME'
set -s escape-time 0
set -s focus-events on
set -s command-alias[100] split='split-window -h'
set-environment -g FROM_CONFIG 1
set-hook -g after-split-window 'select-layout tiled'
set-hook -g after-new-window 'rename-window theirs'
set-hook -g after-list-panes 'display -p hello'
set-hook -g pane-title-changed 'set -g @seen 1'
set-hook -g window-layout-changed 'set -g @moved 1'
run-shell 'exit 1'
no-such-command
`;

function succeeds([program, ...args]) {
  return Boolean(installed(program)) && new Deno.Command(program, { args }).outputSync().success;
}

/** A world whose every program is started through the words in `through`. */
export class SetUpWorld extends World {
  through = [];
  #program;

  override spawn(program, args, options) {
    const [first, ...rest] = [...this.through, program, ...args];
    return super.spawn(first, rest, options);
  }

  override run(args, options) {
    return this.#program ? this.spawn(this.#program, args, options).finished : super.run(args, options);
  }

  /** From now on agentgrid is this module, run by this Deno. */
  runAs(deno, module) {
    this.#program = `${this.bin}/${script(this, "agentgrid", `exec ${shellLine([deno, ...DENO_RUN, module])} "$@"`)}`;
  }
}

function copyBundle(world) {
  const folder = `${world.home}/my tools`;
  cpSync(`${REPOSITORY}/dist/bundle`, folder, { recursive: true });
  return folder;
}

export function tmuxOf(version) {
  const program = `${REPOSITORY}/.ci/tmux/${version}/bin/tmux`;
  return {
    lacks: !statOf(program) && `.ci/run has not installed tmux ${version}`,
    arrange: (world) => Deno.symlinkSync(program, `${world.bin}/tmux`),
  };
}

function shellOf(name, files) {
  return {
    lacks: !installed(name) && `${name} is not installed`,
    arrange(world) {
      world.env.SHELL = installed(name);
      put(world.home, { ...files, ".tmux.conf": `set -g default-shell ${installed(name)}\n` });
    },
  };
}

const BASH_AS_SH = ["unshare", "--mount", "sh", "-c", 'mount --bind /bin/bash /bin/sh && exec "$@"', "sh"];
const AS_ANOTHER_USER = ["setpriv", `--reuid=${UNUSED_ID}`, `--regid=${UNUSED_ID}`, "--clear-groups"];
const ODD_FOLDERS = { home: "Zoë's home #1 (100%) $HOME", project: "my project $x" };

/** `lacks` says why one cannot be had here. `settle` follows each change that the test itself makes to files. */
export const SETUPS = {
  "tmux 3.2a": tmuxOf("3.2a"),
  "tmux 3.4": { ...tmuxOf("3.4"), folders: ODD_FOLDERS },
  "tmux 3.6a": tmuxOf("3.6a"),
  "the tmux of Debian testing": tmuxOf("testing"),
  "the tmux of Debian unstable": tmuxOf("unstable"),
  "a heavily customised tmux.conf": { arrange: (world) => put(world.home, { ".tmux.conf": CUSTOM_CONFIG }) },
  "bash": shellOf("bash", { ".bashrc": "set -o noclobber -o vi\nPS1='\\[\\e]0;\\w\\a\\]\\w> '\n" }),
  "zsh": shellOf("zsh", { ".zshrc": "setopt noclobber\nPROMPT='%~> '\nRPROMPT='%T'\n", ".zshenv": "echo hello\n" }),
  // Without the folder, fish would read every manual page in the background.
  "fish": shellOf("fish", { ".local/share/fish/generated_completions/none": "" }),
  "LANG=C": { arrange: (world) => Object.assign(world.env, { LANG: "C", LC_ALL: "C" }) },
  "a home folder with spaces and signs, behind a link": {
    folders: ODD_FOLDERS,
    arrange(world) {
      Deno.symlinkSync(world.home, world.env.HOME = `${world.home} link`);
      Deno.symlinkSync(world.root, world.env.TMUX_TMPDIR = `${world.root}/tmp link`);
    },
  },
  "a user who is not root, and has no account": {
    lacks: !succeeds([...AS_ANOTHER_USER, "true"]) && "only root, with setpriv, can become another user",
    arrange(world) {
      // The checkout may be closed to other users.
      const folder = copyBundle(world);
      Deno.copyFileSync(Deno.execPath(), `${folder}/deno`);
      world.runAs(`${folder}/deno`, `${folder}/main.js`);
      world.through = AS_ANOTHER_USER;
    },
    settle: (world) => succeeds(["chown", "-hR", `${UNUSED_ID}:${UNUSED_ID}`, world.root]),
  },
  "the code for macOS, on Linux: ps in place of /proc, and bash as /bin/sh": {
    lacks: !succeeds([...BASH_AS_SH, "true"]) && "it takes a mount namespace",
    folders: ODD_FOLDERS,
    arrange(world) {
      const folder = copyBundle(world);
      put(folder, {
        "as_macos.js": 'Object.defineProperty(Deno, "build", { value: { ...Deno.build, os: "darwin" } });',
        "main.js": `import "./as_macos.js";${readText(`${folder}/main.js`)}`,
      });
      world.runAs(Deno.execPath(), `${folder}/main.js`);
      script(world, "stty", `[ "$1" = -f ] && shift && exec ${installed("stty")} -F "$@"`);
      world.through = BASH_AS_SH;
    },
  },
};
