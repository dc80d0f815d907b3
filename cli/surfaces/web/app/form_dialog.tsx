import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Place } from "../protocol.ts";
import { Presented } from "./parts.tsx";
import { announce, type Answer, request } from "./requests.ts";

export type Values = Record<string, string>;

interface FormDialogProps<Result> {
  title: string;
  verb: string;
  children?: ComponentChildren;
  place?: Place | undefined;
  /** The operation that the form's values call for. */
  callFor(values: Values): [id: string, input: object];
  onDone?(answer: Answer<Result>): void;
  /** Returns true if it shows the failure itself, and the dialog then closes. */
  takesFailure?(answer: Answer<Result>): boolean;
  onClose(): void;
}

/**
 * After a failure it stays open, with what was typed and the remedies. While its call runs it cannot be closed, since
 * that would look as if the call had been taken back.
 */
export function FormDialog<Result extends object = object>(
  { title, verb, children, place, callFor, onDone, takesFailure, onClose }: FormDialogProps<Result>,
): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [failure, setFailure] = useState<Answer<Result> & { tried: object }>();
  const [running, setRunning] = useState<AbortController>();
  const [isStopping, setStopping] = useState(false);
  const [text, setText] = useState<"untouched" | "typed" | "warned">("untouched");
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(more: object = {}): Promise<void> {
    if (running) return;
    const stop = new AbortController();
    setRunning(stop);
    setFailure(undefined);
    const [id, input] = callFor(Object.fromEntries(new FormData(form.current as HTMLFormElement)) as Values);
    const answer = await request<Result>(id, { ...input, ...more }, { place, stop: stop.signal });
    setRunning(undefined);
    setStopping(false);
    if (!answer.result && takesFailure?.(answer)) return dialog.current?.close();
    if (!answer.result) return dialog.current?.open ? setFailure({ ...answer, tried: more }) : announce(answer);
    if (stop.signal.aborted) announce({ ...answer, view: ["It was too late to stop it.", ...answer.view] });
    else onDone?.(answer);
    dialog.current?.close();
  }
  /** Escape, or a phone's Back, is pressed too easily to lose text by. */
  function holdOpen(event: Event): void {
    if (!running && text === "untouched") return;
    event.preventDefault();
    if (!running) setText("warned");
  }

  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={onClose}
      onCancel={holdOpen}
      // Browsers let a page refuse only the first of two `cancel` events in a row.
      onKeyDown={(event) => event.key === "Escape" && holdOpen(event)}
    >
      <form
        ref={form}
        onInput={({ target }) => (target as Element).matches(":read-write") && setText("typed")}
        onSubmit={(event) => (event.preventDefault(), submit())}
      >
        <h2>{title}</h2>
        {children}
        {failure && (
          <div role="alert" class="failure">
            <Presented view={failure.view} />
            {failure.remedies.map(({ label, input }) => (
              <button
                type="button"
                key={label}
                onClick={() => submit({ ...failure.tried, ...input })}
              >
                {label}
              </button>
            ))}
            {failure.actions?.map(({ label, run }) => (
              <button type="button" key={label} onClick={() => (dialog.current?.close(), run())}>{label}</button>
            ))}
          </div>
        )}
        {text === "warned" && <p class="warning" role="alert">What you typed is not saved. Cancel throws it away.</p>}
        <footer>
          {running
            ? (
              <button type="button" aria-disabled={isStopping} onClick={() => (running.abort(), setStopping(true))}>
                {isStopping ? "Stopping…" : "Stop"}
              </button>
            )
            : <button type="button" onClick={() => dialog.current?.close()}>Cancel</button>}
          <button type="submit" class="primary" aria-disabled={Boolean(running)}>{running ? "Working…" : verb}</button>
        </footer>
      </form>
    </dialog>
  );
}
