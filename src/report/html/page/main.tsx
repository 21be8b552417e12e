import { hydrate } from "preact";
import type { PageData } from "../data/page-data.js";
import { App } from "../view/app.js";

async function readData(packed: string): Promise<PageData> {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const root = document.getElementById("report");
const packed = document.getElementById("data")?.textContent;
if (root && packed) {
  hydrate(<App data={await readData(packed)} />, root);
  root.classList.add("live");
}
