// The supervisor's pages: the keypad, swipes, and which hand holds the tablet. The pages work without it.
"use strict";

const keypad = document.querySelector("[data-keypad]");
let keyedField = null;

function keyInto(field) {
  keyedField?.classList.remove("keyed");
  keyedField = field;
  keyedField.classList.add("keyed");
}

if (keypad) {
  // The tablet's own keyboard would cover the buttons.
  for (const field of document.querySelectorAll("input.amount")) field.inputMode = "none";
  keyInto(document.querySelector(".thumb input.amount") ?? document.querySelector("input.amount"));
  keypad.hidden = false;
  document.addEventListener("focusin", ({ target }) => target.matches("input.amount") && keyInto(target));
  keypad.addEventListener("click", ({ target }) => {
    const key = target.dataset.key;
    if (key === undefined) return;
    const typed = keyedField.value.replaceAll(",", "");
    keyedField.value = key ? typed + key : typed.slice(0, -1);
  });
}

// A reader types like a keyboard, wherever the cursor is. Its first track starts with % and its second with ;.
document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  const field = document.querySelector("[data-takes-swipe]");
  if (!field || ctrlKey || metaKey || !/^\S$/.test(key)) return;
  const startsSwipe = "%;".includes(key) && !/^[%;]/.test(field.value);
  if (target !== field || startsSwipe) field.value = "";
  field.focus();
});

document.querySelector("[data-switch-hand]")?.addEventListener("click", () => {
  const hand = document.body.classList.toggle("left-hand") ? "left" : "right";
  document.cookie = `hand=${hand}; path=/; max-age=31536000; samesite=lax`;
});
