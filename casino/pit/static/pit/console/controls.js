// Turning taps and keys into actions.

import { act } from "./actions.js";
import { abandonTyping, beginTyping, finishTyping } from "./bet_actions.js";
import { aDialogIsOpen } from "./dialogs.js";
import { byId } from "./dom.js";
import { situation } from "./situation.js";

const root = byId("console");
const stake = byId("stake");

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
// A second press of one of these is meant: a pair, two chips.
const REPEATABLE = ["addCard", "addChip", "takeBack"];

// With the focus here, Enter records the hand, and does not press the last button touched.
const rest = () => root.focus({ preventScroll: true });

let lastTapWasInDialog = false;

// The second half of a double tap must not land on what the first half opened or uncovered.
function dropStrayTap(event) {
  const inDialog = aDialogIsOpen();
  if (event.detail > 1 && inDialog !== lastTapWasInDialog) {
    event.preventDefault();
    event.stopPropagation();
  } else lastTapWasInDialog = inDialog;
}

let lastTapped = null;

function onClick(event) {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  const { action, value } = button.dataset;
  const doubled = event.detail > 1 && button === lastTapped && !REPEATABLE.includes(action);
  lastTapped = button;
  if (event.detail) rest();
  if (!doubled) act(action, value);
}

async function pressButtonFor(key) {
  const button = [...root.querySelectorAll("[data-key]:enabled:not([hidden])")].find((b) => b.dataset.key === key);
  if (!button) return;
  await act(button.dataset.action, button.dataset.value);
  if (button.dataset.action === "chooseWager") stake.focus();
}

// On a keyboard with another alphabet, a letter goes by where it sits.
const latinKey = ({ key, code }) => (/^[^\0-\x7f]$/.test(key) && /^Key[A-Z]$/.test(code) ? code.at(-1) : key);

function commandFor(key, target) {
  if (key === "Enter") return target.closest("a, button, summary") ? null : () => act("record");
  if (key === "Backspace") return () => act("takeBack");
  if (Object.hasOwn(STEPS, key)) return () => act("step", STEPS[key]);
  if (/^[0-9atjqk]$/i.test(key)) return () => act("addCard", key === "1" ? "A" : key.toUpperCase());
  return /^[a-z?]$/i.test(key) ? () => pressButtonFor(key.toLowerCase()) : null;
}

function onStakeKey(event) {
  if (event.key === "Escape") abandonTyping();
  else if (event.key !== "Enter" || !finishTyping()) return;
  event.preventDefault();
  rest();
}

function onKey(event) {
  // A key held down must not deal a second card, nor go through the form that it opened.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || aDialogIsOpen()) return;
  if (event.target === stake) return onStakeKey(event);
  const command = commandFor(latinKey(event), event.target);
  if (!command) return;
  event.preventDefault();
  rest();
  if (!event.repeat) command();
}

export function listen() {
  document.addEventListener("click", dropStrayTap, true);
  document.addEventListener("keydown", onKey);
  root.addEventListener("click", onClick);
  stake.addEventListener("input", () => beginTyping(situation()));
  stake.addEventListener("blur", finishTyping);
  document.addEventListener("focusin", ({ target }) => target.matches("input.amount") && target.select());
  rest();
}
