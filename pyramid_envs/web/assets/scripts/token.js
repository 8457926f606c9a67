// The server's token. It comes in the address, or from the person. A cookie keeps it after a reload.

import { fromAddress } from "./address.js";
import { byId } from "./dom.js";

let token = takeFromAddress();
let asking = null;

export const tokenHeaders = () =>
  token ? { "X-Pyramid-Envs-Token": encodeURIComponent(token) } : {};

/** Whether to try again. If nothing is typed, another tab may have got the cookie meanwhile. */
export function askForToken(wasWrong) {
  const [dialog, field] = [byId("login"), byId("token")];
  return (asking ??= new Promise((resume) => {
    byId("token-problem").hidden = !wasWrong;
    field.value = dialog.returnValue = "";
    dialog.showModal();
    dialog.onclose = () => {
      asking = null;
      token = field.value.trim().replace(/.*token=([^\s&]*).*/, "$1");
      resume(dialog.returnValue === "given");
    };
  }));
}

/** The part after "#" reaches no proxy's log. Jupyter's `?token=` works too. */
function takeFromAddress() {
  const address = new URL(location);
  const given = fromAddress("token") ?? address.searchParams.get("token");
  if (given === null) return null;
  const fields = new URLSearchParams(address.hash.slice(1));
  for (const each of [fields, address.searchParams]) each.delete("token");
  history.replaceState(null, "", Object.assign(address, { hash: `${fields}` }));
  return given;
}

// The address of a server that has been started again, pasted over the old one.
addEventListener("hashchange", (event) => {
  if (fromAddress("token") === null) return;
  event.stopImmediatePropagation();
  location.reload();
});
