type Registry = typeof import("./registry.ts");

let loading: Promise<Registry> | undefined;

/** For quick commands: the adapters are over a third of what they would load, and a grid may have no agent. */
export function loadRegistry(): Promise<Registry> {
  // Deno resolves the path again at each `import()`, which adds up over a hundred panes.
  return loading ??= import("./registry.ts");
}
