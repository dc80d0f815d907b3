// What a browser with no token sees.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../../platform/errors.ts";
import { addressOf } from "../address.ts";
import { appState } from "../connection.ts";
import { callDevices, nameOfBrowser } from "./calls.ts";

export function codeInAddress(): string | undefined {
  return /^#pair=([\w-]*)/.exec(location.hash)?.[1];
}

/** A code is used only at a press of the button, since a scanner's preview may load the page too. */
export function PairForm(): VNode {
  const [failure, setFailure] = useState("");
  const [isBusy, setBusy] = useState(false);
  const code = codeInAddress();
  async function pair(form: HTMLFormElement): Promise<void> {
    if (isBusy) return;
    setBusy(true);
    try {
      const { token } = await callDevices<{ token: string }>("pair", Object.fromEntries(new FormData(form)));
      localStorage.setItem("token", token);
      if (code !== undefined) history.replaceState(null, "", "#/devices");
      location.reload();
    } catch (error) {
      setFailure(messageOf(error));
      setBusy(false);
    }
  }
  return (
    <main>
      <form class="panel pairing" key={code} onSubmit={(event) => (event.preventDefault(), pair(event.currentTarget))}>
        <img src="/icon.svg" alt="" />
        <h1>Pair this device</h1>
        <p class="quiet">
          {code ? "It will be able to read and steer all your agents, until you revoke it." : (
            <>
              On a device that is paired, open Devices and choose “Pair a device”. On your computer, you can also open
              the whole address that <code>agentgrid web</code> prints.
            </>
          )}
        </p>
        <label>
          Pairing code
          <input
            name="code"
            required
            defaultValue={code}
            autocomplete="off"
            autocapitalize="characters"
            spellcheck={false}
          />
        </label>
        <label>
          Name of this device
          <input name="name" required maxLength={60} defaultValue={nameOfBrowser()} />
        </label>
        {failure && <p class="bad" role="alert">{failure}</p>}
        <button type="submit" class="primary" aria-disabled={isBusy}>Pair</button>
        {appState.link === "open" && <a href={addressOf("inbox")}>This browser is let in already. Go to the inbox</a>}
      </form>
    </main>
  );
}
