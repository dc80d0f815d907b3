import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Edit } from "../../../../agents/tool_summary.ts";
import type { Item, ToolUse } from "../../../../overview/conversation_items.ts";
import { highlightLines } from "../highlight.tsx";
import { Markdown } from "../markdown.tsx";

const SIGNS = { added: "+", removed: "−", context: " " };
/** A prompt longer than this, such as a brief, is folded. */
const LONG_PROMPT = 1500;

function EditDiff({ edit: { path, lines } }: { edit: Edit }): VNode {
  const code = highlightLines(lines.map(({ text }) => text), path);
  return (
    <figure class="edit">
      <figcaption>{path}</figcaption>
      {lines.map(({ kind }, at) => <code key={at} class={kind}>{SIGNS[kind]} {code[at]}</code>)}
    </figure>
  );
}

function Tool({ item, loadWhole }: { item: ToolUse; loadWhole(): Promise<Item | undefined> }): VNode {
  const [isOpen, setOpen] = useState(item.edits.length > 0);
  const [whole, setWhole] = useState<{ of: ToolUse; item: Item | undefined }>();
  const { name, subject, input, edits, output, isError, isCut } = whole?.of === item && whole.item?.type === "tool"
    ? whole.item
    : item;
  return (
    <details class="tool" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="clipped">
        <b>{name}</b> {isError && <span class="bad">failed</span>}
        {output === null && <span class="quiet">no result yet</span>} <code>{subject}</code>
      </summary>
      {isOpen && (
        <>
          {edits.map((edit, at) => <EditDiff key={at} edit={edit} />)}
          {edits.length === 0 ? <pre tabIndex={0}>{input}</pre> : (
            <details>
              <summary class="quiet">The call and its result</summary>
              <pre tabIndex={0}>{[input, output].join("\n\n")}</pre>
            </details>
          )}
          {output && (edits.length === 0 || isError) && <pre class="output" tabIndex={0}>{output}</pre>}
          {isCut && (
            <button type="button" onClick={async () => setWhole({ of: item, item: await loadWhole() })}>
              This is cut short. Show all
            </button>
          )}
        </>
      )}
    </details>
  );
}

function Prompt({ text }: { text: string }): VNode {
  const [isWhole, setWhole] = useState(text.length <= LONG_PROMPT);
  return (
    <article class="said prompt" aria-label="Prompt">
      <p>{isWhole ? text : `${text.slice(0, LONG_PROMPT / 2).toWellFormed()}…`}</p>
      {!isWhole && <button type="button" onClick={() => setWhole(true)}>Show all</button>}
    </article>
  );
}

export function ItemView({ item, loadWhole }: { item: Item; loadWhole(): Promise<Item | undefined> }): VNode {
  return useMemo(() => {
    if (item.type === "tool") return <Tool item={item} loadWhole={loadWhole} />;
    return item.type === "prompt" ? <Prompt text={item.text} /> : (
      <article class="said" aria-label={item.agent}>
        <Markdown text={item.text} />
      </article>
    );
  }, [item]);
}
