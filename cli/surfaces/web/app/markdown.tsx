// Renders an agent's Markdown as elements. HTML in it stays text, and no picture is loaded.
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { highlightLines } from "./highlight.tsx";

/** Past these it is shown as plain text, since parsing could hold up the page. */
const LONGEST = 100_000;
const DEEP_NESTING = /(?:> ?){40}|[[*_(]{200}/;

function linkTo(href: string, label: ComponentChildren): ComponentChildren {
  // A path, as in a link to a file of the project, would lead nowhere from here.
  return /^(https?:\/\/|mailto:)/i.test(href)
    ? <a href={href} title={href} target="_blank" rel="noreferrer">{label}</a>
    : <span title={href}>{label}</span>;
}

function elementsOf(tokens: readonly Token[] = []): ComponentChildren {
  return tokens.map((token) => elementOf(token as MarkedToken));
}

function elementOf(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "heading":
      // The page's own headings are the first two levels.
      return h(token.depth > 2 ? "h4" : "h3", {}, elementsOf(token.tokens));
    case "paragraph":
      return <p>{elementsOf(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, elementsOf(token.tokens));
    case "hr":
    case "br":
      return h(token.type, {});
    case "codespan":
      return <code>{token.text}</code>;
    case "code": {
      const lines = highlightLines(token.text.split("\n"), token.lang?.split(" ", 1)[0] ?? "");
      return <pre tabIndex={0}><code>{lines.map((line) => [line, "\n"])}</code></pre>;
    }
    case "list": {
      const items = token.items.map((item, at) => <li key={at}>{elementsOf(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || undefined}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return (
        <div class="table" tabIndex={0}>
          <table>
            <thead>
              <tr>{token.header.map((cell, at) => <th key={at}>{elementsOf(cell.tokens)}</th>)}</tr>
            </thead>
            <tbody>
              {token.rows.map((row, at) => (
                <tr key={at}>{row.map((cell, at) => <td key={at}>{elementsOf(cell.tokens)}</td>)}</tr>
              ))}
            </tbody>
          </table>
        </div>
      );
    case "link":
      return linkTo(token.href, elementsOf(token.tokens));
    case "image":
      return linkTo(token.href, `Picture: ${token.text || token.href}`);
    case "text":
      return token.tokens ? elementsOf(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p>{token.raw}</p> : token.raw;
    default:
      return token.raw;
  }
}

function rendered(text: string): ComponentChildren {
  try {
    if (text.length <= LONGEST && !DEEP_NESTING.test(text)) return elementsOf(Lexer.lex(text));
  } catch {
    // Lists can be nested deeper than the stack.
  }
  return <p>{text}</p>;
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{rendered(text)}</div>, [text]);
}
