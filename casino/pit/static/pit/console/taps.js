// Taps. A double tap is judged by time and place, since iOS counts no clicks.

import { act } from "./actions.js";
import { aDialogIsOpen } from "./dialogs.js";
import { tell } from "./session.js";

const DOUBLE_MS = 500;
const NEAR_PX = 30;
// A second press of one of these is meant: a pair, two chips.
const REPEATABLE = ["addCard", "addChip", "takeBack"];

let last = null;
// Enter or Space on a button makes a click too.
let byKey = false;

// The second half must not repeat the first, nor land on what the first opened or uncovered.
function isSecondHalf(tap) {
  if (!last || tap.at - last.at > DOUBLE_MS) return false;
  if (tap.button && tap.button === last.button) return !REPEATABLE.includes(tap.button.dataset.action);
  const near = Math.hypot(tap.x - last.x, tap.y - last.y) < NEAR_PX;
  return near && tap.inDialog !== last.inDialog;
}

function dropSecondHalf(event) {
  if (byKey) return;
  const { timeStamp: at, clientX: x, clientY: y, target } = event;
  const tap = { at, x, y, button: target.closest("button"), inDialog: aDialogIsOpen() };
  if (isSecondHalf(tap)) {
    last.at = at;
    event.preventDefault();
    event.stopPropagation();
  } else last = tap;
}

export function listenForTaps(root, rest) {
  const on = (kind, listener) => document.addEventListener(kind, listener, true);
  on("pointerdown", () => (byKey = false));
  on("keydown", ({ key }) => ([last, byKey] = [null, key === "Enter" || key === " "]));
  on("keyup", () => setTimeout(() => (byKey = false)));
  on("input", () => (last = null));
  on("click", dropSecondHalf);
  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (!button) return;
    if (!byKey) rest();
    const obstacle = act(button.dataset.action, button.dataset.value);
    if (obstacle) tell(obstacle);
  });
}
