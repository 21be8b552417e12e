import type { ComponentChildren, VNode } from "preact";
import type { Colour } from "./colour-rules.js";

const MARKS = { red: "▼", yellow: "▼", green: "▲", blue: "▲", grey: "✕" };

/** A cell in one of the Insert Benchmark's colours, with a sign that says the same. */
export function Coloured({ colour, children }: { colour: Colour; children: ComponentChildren }): VNode {
  if (colour === null) return <td>{children}</td>;
  return (
    <td class={`coloured ${colour}`}>
      <span class="mark">{MARKS[colour]}</span>
      {children}
    </td>
  );
}

export function Key({ meanings }: { meanings: [NonNullable<Colour>, string][] }): VNode {
  return (
    <p class="note">
      {meanings.map(([colour, meaning]) => (
        <span key={colour} class="key">
          <span class={`swatch ${colour}`}>{MARKS[colour]}</span>
          {meaning}
        </span>
      ))}
    </p>
  );
}
