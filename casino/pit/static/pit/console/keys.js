// The keyboard. After a key that cannot act, keys are ignored until Enter or Esc: an amount must never become cards.

import { act } from "./actions.js";
import { abandonTyping, finishTyping } from "./bet_actions.js";
import { awaitsAmount, choose } from "./choice.js";
import { aDialogIsBusy, aDialogIsOpen } from "./dialogs.js";
import { askAboutDigits } from "./digits.js";
import { byId } from "./dom.js";
import { session, updateSession } from "./session.js";
import { say } from "./words.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const CARD = /^[0-9atjqk]$/i;
const PART_OF_AMOUNT = /^([\d.,]|Backspace|Delete)$/;

const stake = byId("stake");

// The last key was a 1 that dealt an ace, which a 0 turns into a ten.
let afterOne = false;
// An amount has been begun and not finished, whatever has become of its field.
let inAmount = false;

const report = (text, ignoring) => updateSession({ keyMistake: text && { text, ignoring } });

const ignoreKeys = (why) => report(say("ignoringKeys", { why }), true);

// On a keyboard with another alphabet, a letter goes by where it sits.
const latinKey = ({ key, code }) => (/^[^\0-\x7f]$/.test(key) && /^Key[A-Z]$/.test(code) ? code.at(-1) : key);

// These return why the key could not act, if it could not.
function pressButtonFor(root, key) {
  const button = [...root.querySelectorAll("[data-key]:not([hidden])")].find((each) => each.dataset.key === key);
  if (!button) return say("noSuchKey");
  const { action, value } = button.dataset;
  const obstacle = act(action, value);
  if (obstacle || action !== "chooseWager" || aDialogIsOpen()) return obstacle;
  inAmount = true;
  // Once the field shows that wager's stake.
  queueMicrotask(() => stake.focus());
  return undefined;
}

function type(root, key, followsOne) {
  if (key === "0" && followsOne) return act("makeTen");
  if (key === "+") return act("record");
  if (!CARD.test(key)) return pressButtonFor(root, key.toLowerCase());
  const obstacle = act("typeCard", key.toUpperCase());
  afterOne = key === "1" && !obstacle;
  return obstacle;
}

function command(key) {
  if (key === "Enter") return act("enter");
  return key === "Backspace" ? act("takeBack") : act("step", STEPS[key]);
}

function onStakeKey(event, rest) {
  inAmount = event.key !== "Tab";
  if (event.key === "Escape") abandonTyping();
  else if (event.key !== "Enter" || !finishTyping()) return;
  inAmount = false;
  choose({ awaitsAmount: false });
  event.preventDefault();
  rest();
}

// A tap on a seat or a wager leaves the field unfocused, or a tablet's own keyboard would cover the chips.
function beginAmount(event) {
  if (stake.disabled) {
    event.preventDefault();
    choose({ awaitsAmount: false });
    return ignoreKeys(say("noBetToType"));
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

function onKey(event, root, rest) {
  const key = latinKey(event);
  // A key held down must not deal a second card, nor go through the form that it opened.
  if (event.repeat && key === "Enter") return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || key === "Shift") return;
  const followsOne = afterOne;
  afterOne = false;
  if (inAmount && event.target !== stake) ignoreKeys(say("amountLost"));
  // The form may close in the middle of what is being typed.
  if (aDialogIsBusy() && key.length === 1) ignoreKeys(say("stillSending"));
  inAmount = false;
  if (session.keyMistake?.ignoring) return whileIgnoring(event, key);
  if (aDialogIsOpen()) return;
  if (event.target === stake) return onStakeKey(event, rest);
  if (awaitsAmount() && PART_OF_AMOUNT.test(key)) return beginAmount(event);
  if (key === "Escape") {
    abandonTyping();
    choose({ awaitsAmount: false });
    return report(null);
  }
  const isTyped = key.length === 1 && key !== " ";
  const pressesControl = key === "Enter" && event.target.closest("a, button, summary");
  if (pressesControl || !(isTyped || key === "Enter" || key === "Backspace" || Object.hasOwn(STEPS, key))) return;
  event.preventDefault();
  rest();
  if (event.repeat) return;
  const obstacle = isTyped ? type(root, key, followsOne) : command(key);
  // The comma of 1,800 is such a key, and so is the digit for which the hand has no room.
  if (obstacle && PART_OF_AMOUNT.test(key) && isTyped && askAboutDigits()) return;
  if (obstacle && isTyped) ignoreKeys(say("keyDidNothing", { key: key.toUpperCase(), why: obstacle }));
  else if (obstacle || session.keyMistake) report(obstacle, false);
}

export function listenForKeys(root, rest) {
  document.addEventListener("keydown", (event) => onKey(event, root, rest));
  document.addEventListener("pointerdown", () => ([afterOne, inAmount] = [false, false]), true);
  // Not at pointerdown, or the page could move under the finger.
  document.addEventListener("click", () => session.keyMistake && report(null), true);
}
