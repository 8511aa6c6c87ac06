// The forms in console/dialogs.html.

import { byId } from "./dom.js";
import { Mistake } from "./words.js";

export const aDialogIsOpen = () => document.querySelector("dialog[open]") !== null;

export const aDialogIsBusy = () => document.querySelector("dialog[open] [aria-busy=true]") !== null;

// `submit` gets the form's fields. If it throws a Mistake, the form stays as typed and names the cause.
export function ask(id, { lead, values = {} }, submit) {
  const dialog = byId(id);
  const form = dialog.querySelector("form");
  const alert = form.querySelector("[role=alert]");
  let busy = false;

  function setBusy(value) {
    busy = value;
    form.setAttribute("aria-busy", value);
  }

  form.reset();
  if (alert) alert.hidden = true;
  if (lead !== undefined) form.querySelector("[data-lead]").textContent = lead;
  for (const [name, value] of Object.entries(values)) {
    form.elements[name][typeof value === "boolean" ? "checked" : "value"] = value;
  }
  form.querySelector("[data-close]").onclick = () => busy || dialog.close();
  dialog.oncancel = () => !busy;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (busy || !dialog.open) return;
    setBusy(true);
    try {
      await submit(form.elements);
      dialog.close();
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      Object.assign(alert, { textContent: error.message, hidden: false });
      // A second Escape closes a dialog whatever the page says, and a refusal must not go unseen.
      if (!dialog.open) dialog.showModal();
    } finally {
      setBusy(false);
    }
  };
  dialog.showModal();
  document.activeElement.select?.();
}
