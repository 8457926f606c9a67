// A replay file: the whole game comes packed in the page.

import { placeInAddress, toAddress } from "./address.js";
import { byId } from "./dom.js";
import { Viewer } from "./viewer.js";

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const { lines, frames, notes, ...line } = await unpack(byId("data").textContent);

/** Frames are JSON text, in which each drawing lists its lines by number. */
line.frame = async (number) =>
  JSON.parse(frames[number - line.first], (key, value) =>
    key === "svg" ? value.map((line) => lines[line]).join("") : value,
  );

const viewer = new Viewer({
  onShow: () => toAddress({ move: viewer.at, instead: viewer.considered }),
});
const followAddress = () => viewer.jump(...placeInAddress(0));
viewer.open(line);
viewer.annotate({ notes, ranking: "Where the policy disagrees" });
addEventListener("hashchange", followAddress);
followAddress();
