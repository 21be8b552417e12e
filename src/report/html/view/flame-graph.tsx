import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Frame } from "../data/flame-tree.js";
import { percent } from "./chart.js";

export interface Paint {
  className: string;
  /** Goes before the name, for readers who cannot tell the colours apart. */
  mark: string;
  note: string;
}

interface FlameGraphProps {
  title: string;
  root: Frame;
  weigh: (frame: Frame) => number;
  paint: (frame: Frame) => Paint;
}

/** Narrower frames are left out of the tab order, and come into it as one zooms in. */
const FOCUSABLE_SHARE = 0.05;
const LABELLED_SHARE = 0.025;

/** Drawn from the root down. Choosing a frame widens it; choosing one above it goes back. */
export function FlameGraph({ title, root, weigh, paint }: FlameGraphProps): VNode {
  const [path, setPath] = useState<Frame[]>([root]);
  const whole = weigh(path.at(-1) ?? root);
  const draw = (frame: Frame, above: Frame[], shareOfParent: number): VNode => {
    const here = [...above, frame];
    const { className, mark, note } = paint(frame);
    const share = weigh(frame) / whole;
    const zoomed = path[here.length];
    return (
      <div key={frame.name} style={{ width: percent(100 * shareOfParent) }}>
        <button
          type="button"
          class={className}
          title={`${frame.name}: ${note}`}
          tabIndex={share >= FOCUSABLE_SHARE ? 0 : -1}
          onClick={() => setPath(here)}
        >
          {share >= LABELLED_SHARE && mark + frame.name}
        </button>
        <div class="callees">
          {zoomed
            ? draw(zoomed, here, 1)
            : frame.children
                .filter((child) => weigh(child) > 0)
                .map((child) => draw(child, here, weigh(child) / weigh(frame)))}
        </div>
      </div>
    );
  };
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <div class="flame">{draw(root, [], 1)}</div>
    </figure>
  );
}
