// Turning keys and taps into actions. An amount must never become cards, so after a key that cannot act,
// keys are ignored until Enter or Esc.

import { runAction } from "./actions.js";
import { abandonTyping, beginTyping, finishTyping } from "./bet_actions.js";
import { aDialogIsBusy, aDialogIsOpen, byId } from "./dom.js";
import { askAboutDigits } from "./hand_actions.js";
import { face } from "./rules.js";
import { insertText, latinKey, listenForScans } from "./scanner.js";
import { session, showMessages, updateSession } from "./session.js";
import { awaitsAmount, canLock, choose, currentState } from "./state.js";
import { _ } from "./words.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const CARD = /^[0-9atjqk]$/i;
const SUIT = /^[shdc]$/i;
const PART_OF_AMOUNT = /^([\d.,]|Backspace|Delete)$/;

const [root, stake] = [byId("console"), byId("stake")];

// With the focus here, Enter records the hand, and does not press the last button touched.
const resetFocus = () => root.focus({ preventScroll: true });

// Whether the last key was a 1 that dealt an ace, which a 0 turns into a ten.
let afterOne = false;
// Whether an amount has been begun and not finished, whatever has become of its field.
let inAmount = false;

const report = (text, ignoring) => updateSession({ keyMistake: text && { text, ignoring } });

const ignoreKeys = (why) => report(_("%(why)s Keys are ignored until Enter or Esc.", { why }), true);

// This function and the next two return why the key could not act, if it could not.
function pressButtonFor(key) {
  const button = [...root.querySelectorAll("[data-key]:not([hidden], .suit)")].find((each) => each.dataset.key === key);
  if (!button) return _("It is not a key at this table.");
  const { action, value } = button.dataset;
  const obstacle = runAction(action, value);
  if (obstacle || action !== "chooseWager" || aDialogIsOpen()) return obstacle;
  inAmount = true;
  // Wait until the field shows that wager's stake.
  queueMicrotask(() => stake.focus());
  return undefined;
}

function type(key, followsOne) {
  if (key === "0" && followsOne) return runAction("makeTen");
  if (key === "+") return runAction("record");
  // These keys have other uses, which wait while a card lacks its suit.
  if (SUIT.test(key) && currentState().suitFor !== null) return runAction("addSuit", key.toLowerCase());
  if (!CARD.test(key)) return pressButtonFor(key.toLowerCase());
  const obstacle = runAction("typeCard", key.toUpperCase());
  afterOne = key === "1" && !obstacle;
  return obstacle;
}

function command(key) {
  if (key === "Enter") return runAction(canLock(currentState()) ? "lockBets" : "enter");
  return key === "Backspace" ? runAction("takeBack") : runAction("step", STEPS[key]);
}

function onStakeKey(event) {
  inAmount = event.key !== "Tab";
  if (event.key === "Escape") abandonTyping();
  else if (event.key !== "Enter" || !finishTyping()) return;
  inAmount = false;
  choose({ awaitsAmount: false });
  event.preventDefault();
  resetFocus();
}

// A tap on a seat or a wager leaves the field unfocused, or a tablet's own keyboard would cover the chips.
function beginAmount(event) {
  if (stake.disabled) {
    event.preventDefault();
    choose({ awaitsAmount: false });
    return ignoreKeys(_("An amount needs a patron and a shoe."));
  }
  inAmount = true;
  stake.focus();
}

function whileIgnoring(event, key) {
  if (key === "Enter" || key === "Escape") report(null);
  choose({ awaitsAmount: false });
  // Tab is ignored too: in a form that never opened, it would move to a button for Enter to press.
  if (key.length === 1 || ["Enter", "Backspace", "Tab"].includes(key)) event.preventDefault();
}

function onKey(event) {
  // Keys that the scanner's listener has just let through may have moved the focus since this one was struck.
  const [key, target] = [latinKey(event), document.activeElement];
  // A key held down must not deal a second card, nor go through the form that it opened.
  if (event.repeat && key === "Enter") return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || key === "Shift") return;
  const followsOne = afterOne;
  afterOne = false;
  if (inAmount && target !== stake) ignoreKeys(_("The amount was interrupted."));
  // The form may close in the middle of what is being typed.
  if (aDialogIsBusy() && key.length === 1) ignoreKeys(_("The form was still being sent."));
  inAmount = false;
  if (session.keyMistake?.ignoring) return whileIgnoring(event, key);
  if (aDialogIsOpen()) return;
  if (target === stake) return onStakeKey(event);
  if (awaitsAmount() && PART_OF_AMOUNT.test(key)) return beginAmount(event);
  if (key === "Escape") {
    abandonTyping();
    choose({ awaitsAmount: false });
    return report(null);
  }
  const isTyped = key.length === 1 && key !== " ";
  const pressesControl = key === "Enter" && target.closest("a, button, summary");
  if (pressesControl || !(isTyped || key === "Enter" || key === "Backspace" || Object.hasOwn(STEPS, key))) return;
  event.preventDefault();
  resetFocus();
  if (event.repeat) return;
  const obstacle = isTyped ? type(key, followsOne) : command(key);
  // The comma of 1,800, or a digit for which the hand has no room, suggests that an amount is being typed.
  if (obstacle && PART_OF_AMOUNT.test(key) && isTyped && askAboutDigits()) return;
  if (obstacle && isTyped) ignoreKeys(_("%(key)s did nothing. %(why)s", { key: key.toUpperCase(), why: obstacle }));
  else if (obstacle || session.keyMistake) report(obstacle, false);
}

const unknownCode = (code) => _("“%(code)s” is not one of the casino's card codes. Scan or tap the card.", { code });

// In a form, a card goes only into a field for cards. Other fast typing, such as a swiped patron's card, is text.
function onScanInForm(text, card) {
  const field = document.activeElement;
  const fits = field.matches(card ? "[data-takes=cards]" : "[data-takes=text]");
  if (fits) insertText(field, card ? ` ${face(card)} ` : text);
  const alert = document.querySelector("dialog[open] [role=alert]");
  const textContent = card ? _("A card was scanned, and this is not a field for cards.") : unknownCode(text);
  if (alert) Object.assign(alert, { textContent, hidden: fits });
}

function onScan(text, card) {
  afterOne = false;
  if (aDialogIsOpen()) return onScanInForm(text, card);
  const obstacle = card ? runAction("addCard", card) : unknownCode(text);
  if (obstacle) showMessages(obstacle);
  else {
    inAmount = false;
    resetFocus();
  }
}

function listenForKeys() {
  listenForScans(onScan);
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => ([afterOne, inAmount] = [false, false]), true);
  // Removing the notice at pointerdown would move the page under the finger.
  document.addEventListener("click", () => session.keyMistake && report(null), true);
}

const DOUBLE_MS = 500;
const NEAR_PX = 30;
// A second press of one of these is meant: a pair, two chips.
const REPEATABLE = ["addCard", "addChip", "takeBack"];

let lastTap = null;
// Enter or Space on a button makes a click too.
let byKey = false;

// A double tap is judged by time and place, since iOS counts no clicks.
// Its second half must not repeat the first, nor land on what the first opened or uncovered.
function isSecondHalf(tap) {
  if (!lastTap || tap.at - lastTap.at > DOUBLE_MS) return false;
  if (tap.button && tap.button === lastTap.button) return !REPEATABLE.includes(tap.button.dataset.action);
  const near = Math.hypot(tap.x - lastTap.x, tap.y - lastTap.y) < NEAR_PX;
  return near && tap.inDialog !== lastTap.inDialog;
}

function dropSecondHalf(event) {
  if (byKey) return;
  const { timeStamp: at, clientX: x, clientY: y, target } = event;
  const tap = { at, x, y, button: target.closest("button"), inDialog: aDialogIsOpen() };
  if (isSecondHalf(tap)) {
    lastTap.at = at;
    event.preventDefault();
    event.stopPropagation();
  } else lastTap = tap;
}

function listenForTaps() {
  const on = (kind, listener) => document.addEventListener(kind, listener, true);
  on("pointerdown", () => (byKey = false));
  on("keydown", ({ key }) => ([lastTap, byKey] = [null, key === "Enter" || key === " "]));
  on("keyup", () => setTimeout(() => (byKey = false)));
  on("input", () => (lastTap = null));
  on("click", dropSecondHalf);
  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (!button) return;
    if (!byKey) resetFocus();
    const obstacle = runAction(button.dataset.action, button.dataset.value);
    if (obstacle) showMessages(obstacle);
  });
}

export function listen() {
  listenForTaps();
  listenForKeys();
  stake.addEventListener("input", () => beginTyping(currentState()));
  stake.addEventListener("focus", () => choose({ awaitsAmount: true }));
  stake.addEventListener("blur", finishTyping);
  document.addEventListener("focusin", ({ target }) => target.matches("input.amount") && target.select());
  resetFocus();
}
