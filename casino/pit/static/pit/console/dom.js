// Building and updating the page, and its forms in console/dialogs.html. Strings only ever become text.

import { Mistake } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const classes = (...names) => names.filter(Boolean).join(" ");

export function actionButton(action, value, attributes, ...children) {
  return el("button", { type: "button", "data-action": action, "data-value": value, ...attributes }, ...children);
}

// Changes only what differs, so that a refresh neither swallows a tap nor takes the keyboard's place away.
export function show(parent, ...children) {
  patchChildren(parent, el("div", {}, ...children));
}

function patchChildren(parent, model) {
  const wanted = [...model.childNodes];
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (!old.isEqualNode(node)) patch(old, node);
  });
}

function patch(old, node) {
  if (old.nodeName !== node.nodeName || node.nodeType === Node.TEXT_NODE) return old.replaceWith(node);
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) old.setAttribute(name, value);
  patchChildren(old, node);
}

// What the server wrote into the console's page.
export const setup = JSON.parse(byId("setup")?.textContent ?? "null");

export const aDialogIsOpen = () => document.querySelector("dialog[open]") !== null;

export const aDialogIsBusy = () => document.querySelector("dialog[open] [aria-busy=true]") !== null;

// `submit` gets the form's fields. If it throws a Mistake, the form stays as typed and names the cause.
export function openForm(id, { lead, values = {} }, submit) {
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
