import type { VNode } from "preact";
import { addressOf, type Route } from "../address.ts";
import { NewRun } from "./new_run.tsx";
import { RunList } from "./run_list.tsx";
import { RunView } from "./run_view.tsx";

export function Runs({ id, query }: Route): VNode {
  if (id === "new") return <NewRun isFromBoard={query.from === "board"} />;
  if (id) return <RunView key={id} id={id} query={query} />;
  return (
    <>
      <div class="toolbar">
        <h1>Runs</h1>
        <a class="button primary" href={addressOf("runs", "new")}>New run</a>
      </div>
      <RunList />
    </>
  );
}
