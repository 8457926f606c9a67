// Messages, and the progress of whatever takes long.

import { byId, html } from "./dom.js";

export const FIRST_USE = "The first use of a game or a bot compiles it.";
const PATIENCE = 1000; // shorter waits go unannounced

/** Notices lie above everything, an open dialog included, which lets only its own parts be used. */
function raise() {
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(byId("notices"));
}

for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", raise);
byId("dismiss").onclick = dismiss;
byId("noted").onclick = () => (byId("unkept").style.display = "none"); // until a reload

export function say(words, retry = null) {
  byId("message").hidden = false;
  byId("message").firstChild.textContent = words;
  byId("retry").hidden = !retry;
  byId("retry").onclick = () => (dismiss(), retry());
  raise();
}

export function dismiss() {
  byId("message").hidden = true;
}

export const wasCancelled = (error) => error.name === "AbortError";

/** Run `work(signal, report)`, which may call `report(words, share)`. A person can cancel it. */
export async function withProgress(words, work, controller = new AbortController()) {
  const [label, clock, bar] = [html("p", {}, words), html("small", {}), html("progress", {})];
  const cancel = html("button", { type: "button", onclick: () => controller.abort() }, "Cancel");
  const notice = html("div", { class: "task" }, label, bar, clock, cancel);
  let seconds = 0;
  const timer = setInterval(() => {
    clock.textContent = `${++seconds} s`;
    if (notice.isConnected) return;
    byId("notices").append(notice);
    raise();
  }, PATIENCE);
  const report = (newWords, share) => {
    label.textContent = newWords;
    bar.value = share;
  };
  try {
    return await work(controller.signal, report);
  } finally {
    clearInterval(timer);
    notice.remove();
  }
}
