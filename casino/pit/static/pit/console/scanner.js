// A barcode scanner types like a keyboard, only faster. Once the casino has set its codes, each character waits
// for a moment, to see whether it is the dealer's key or the start of a scan.

import { currentTable } from "./table.js";

// No dealer strikes two keys as close together as this.
const FAST_MS = 50;
// A pause ends a run of characters. A known code is a scan if its characters are, on average, closer than this.
const PAUSE_MS = 110;
// A busy tablet or a radio link can stall a scan, so one that seems to have begun is given longer to go on or end.
const STALL_MS = 400;
const MODIFIERS = ["Shift", "CapsLock"];

// On a keyboard with another alphabet, a letter goes by where it sits.
export const latinKey = ({ key, code }) => (/^[^\0-\x7f]$/.test(key) && /^Key[A-Z]$/.test(code) ? code.at(-1) : key);

export function insertText(field, text) {
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

let replaying = false;

// Lets keys that were held back act as they would have.
async function replay(keys) {
  for (const { key, code } of keys) {
    replaying = true;
    const event = new KeyboardEvent("keydown", { key, code, bubbles: true, cancelable: true });
    const isWanted = document.activeElement.dispatchEvent(event);
    replaying = false;
    if (isWanted && document.activeElement.matches("input:not([type])")) insertText(document.activeElement, key);
    // The page is redrawn, and the focus moved, before the next key.
    await null;
  }
}

const knownCodes = () => currentTable().scannerCodes ?? {};

const codeOf = (keys) => keys.map(latinKey).join("").toUpperCase();

const cardOf = (keys) => (Object.hasOwn(knownCodes(), codeOf(keys)) ? knownCodes()[codeOf(keys)] : null);

const gapsOf = (events) => events.slice(1).map(({ timeStamp }, index) => timeStamp - events[index].timeStamp);

const isFast = (events) => gapsOf(events).some((gap) => gap < FAST_MS);

// `ending` is the Enter or Tab that followed these keys, if one did.
function isScan(keys, ending) {
  const meanGap = (keys.at(-1).timeStamp - keys[0].timeStamp) / (keys.length - 1);
  return isFast(ending ? [...keys, ending] : keys) || (cardOf(keys) !== null && meanGap < PAUSE_MS);
}

function waitAfter(keys) {
  const code = codeOf(keys);
  const beginsACode = Object.keys(knownCodes()).some((known) => known !== code && known.startsWith(code));
  return beginsACode || (isFast(keys) && !cardOf(keys)) ? STALL_MS : PAUSE_MS;
}

// Calls `onScan(text, card)` for each scan, with no card if the code is unknown.
export function listenForScans(onScan) {
  // Until `endsUntil`, an Enter or Tab is the scanner's.
  let [held, timer, endsUntil] = [[], null, 0];

  function release(ending) {
    clearTimeout(timer);
    const keys = held;
    held = [];
    if (!keys.length) return;
    if (!isScan(keys, ending)) return void replay(keys);
    endsUntil = ending ? ending.timeStamp + PAUSE_MS : keys.at(-1).timeStamp + 2 * STALL_MS;
    onScan(keys.map(({ key }) => key).join(""), cardOf(keys));
  }

  function onKey(event) {
    const { key, timeStamp } = event;
    if (replaying || MODIFIERS.includes(key) || !Object.keys(knownCodes()).length) return;
    if (held.length && timeStamp - held.at(-1).timeStamp > waitAfter(held)) release();
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing);
    const isEnding = key === "Enter" || key === "Tab";
    if (isPlain && key?.length === 1 && (key !== " " || held.length)) {
      held.push(event);
      endsUntil = 0;
      clearTimeout(timer);
      timer = setTimeout(release, waitAfter(held));
    } else {
      release(isEnding ? event : null);
      if (!isEnding || timeStamp > endsUntil) return;
    }
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener("keydown", onKey, true);
  addEventListener("pointerdown", () => release(), true);
}
