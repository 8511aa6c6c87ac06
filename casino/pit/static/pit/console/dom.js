// Building and updating the page. Strings only ever become text.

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
