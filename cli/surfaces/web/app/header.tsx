import type { VNode } from "preact";
import { addressOf, currentRoute, go } from "./address.ts";
import { appState, update } from "./connection.ts";
import { chooseGrid, currentGrids } from "./grids.ts";
import { IconButton, IconLink } from "./parts.tsx";

function switchTheme(): void {
  const isDark =
    (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.setItem("theme", isDark ? "light" : "dark");
  update({});
}

function GridChoice(): VNode | null {
  const { names, grid } = currentGrids();
  if (names.length < (grid === undefined ? 1 : 2)) return null;
  function choose(name: string): void {
    chooseGrid(name);
    if (currentRoute().view === "terminals") go(addressOf("terminals", name));
    update({});
  }
  return (
    <select aria-label="Grid" value={grid ?? ""} onChange={(event) => choose(event.currentTarget.value)}>
      {grid === undefined && <option value="" disabled>Choose a grid</option>}
      {names.map((name) => <option key={name} value={name}>Grid: {name}</option>)}
    </select>
  );
}

export function Header(): VNode {
  return (
    <header class="top">
      <span class="brand">
        <img src="/icon.svg" alt="" />
        <span>agentgrid</span>
      </span>
      <span class="quiet clipped project">{appState.setting.project}</span>
      <GridChoice />
      <IconLink icon="bell" label="Notifications and devices" href={addressOf("devices")} />
      <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
    </header>
  );
}
