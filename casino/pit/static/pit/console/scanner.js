// A barcode scanner types like a keyboard, only faster. Once the casino has set its codes, each character waits
// for a moment, to see whether it is the dealer's key or the start of a scan.

import { currentTable } from "./table.js";

// Characters that come closer together than this are one scan.
const GAP_MS = 50;
// How long after a scan an Enter or Tab is still the scanner's, and the rest of an unknown code may trail in.
const TRAILING_MS = 400;
const MODIFIERS = ["Shift", "CapsLock"];

// On a keyboard with another alphabet, a letter goes by where it sits.
export const latinKey = ({ key, code }) => (/^[^\0-\x7f]$/.test(key) && /^Key[A-Z]$/.test(code) ? code.at(-1) : key);

export function insertText(field, text) {
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

let replaying = false;

// Lets a key that was held back act as it would have.
function replay({ key, code }) {
  replaying = true;
  const event = new KeyboardEvent("keydown", { key, code, bubbles: true, cancelable: true });
  const isWanted = document.activeElement.dispatchEvent(event);
  replaying = false;
  if (isWanted && document.activeElement.matches("input:not([type])")) insertText(document.activeElement, key);
}

// Calls `onScan(text, card)` for each scan, with no card if the code is unknown. It returns whether it could use it.
export function listenForScans(onScan) {
  let [held, timer, endsUntil, trailsUntil] = [[], null, 0, 0];

  function release({ ended = false } = {}) {
    clearTimeout(timer);
    const keys = held;
    held = [];
    if (!keys.length) return;
    if (keys.length === 1 && !ended && keys[0].timeStamp > trailsUntil) return replay(keys[0]);
    const [codes, code] = [currentTable().scannerCodes, keys.map(latinKey).join("").toUpperCase()];
    const card = Object.hasOwn(codes, code) ? codes[code] : null;
    const wasUsed = onScan(keys.map(({ key }) => key).join(""), card);
    endsUntil = keys.at(-1).timeStamp + (ended ? 2 * GAP_MS : TRAILING_MS);
    trailsUntil = ended || wasUsed ? 0 : endsUntil;
  }

  function onKey(event) {
    const { key, timeStamp } = event;
    if (replaying || MODIFIERS.includes(key) || !Object.keys(currentTable().scannerCodes ?? {}).length) return;
    if (held.length && timeStamp - held.at(-1).timeStamp > GAP_MS) release();
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing);
    const isCharacter = isPlain && key?.length === 1 && (key !== " " || held.length > 0);
    const endsScan = (key === "Enter" || key === "Tab") && (held.length > 0 || timeStamp < endsUntil);
    if (!isCharacter) release({ ended: endsScan });
    else {
      held.push(event);
      clearTimeout(timer);
      timer = setTimeout(release, 2 * GAP_MS);
    }
    if (!isCharacter && !endsScan) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener("keydown", onKey, true);
  addEventListener("pointerdown", () => release(), true);
}
