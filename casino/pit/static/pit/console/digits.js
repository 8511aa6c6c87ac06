// Digits that were taken as cards, although the dealer may have meant an amount.

import { choose } from "./choice.js";
import { ask } from "./dialogs.js";
import { byId } from "./dom.js";
import { changeDraft, currentDraft, setCards } from "./draft.js";
import { fromApi } from "./money.js";
import { currentTable } from "./table.js";
import { say } from "./words.js";

// The hand's cards as they were typed, if they read as a round amount or as one that the table would take.
function possibleAmount() {
  const [{ cards, onlyDigits }, { stays, terms }] = [currentDraft(), currentTable()];
  const digits = cards.map((card) => ({ A: "1", T: "10" })[card] ?? card).join("");
  if (!onlyDigits || !stays.length || !/^[1-9]/.test(digits)) return null;
  const largestBet = Math.max(...terms.wagers.map(({ max }) => max ?? 0)) || Infinity;
  return /[05]$/.test(digits) || fromApi(digits) <= largestBet ? digits : null;
}

// Asks whether the cards were meant as an amount, if they could have been, and returns whether it asked.
export function askAboutDigits(ifCards) {
  const digits = possibleAmount();
  if (!digits) return false;
  const dialog = byId("digits");
  const { key } = currentDraft().place;
  function answer(areCards) {
    dialog.close();
    // Another tab may have recorded the hand meanwhile.
    if (currentDraft().place?.key !== key) return;
    if (areCards) {
      changeDraft({ onlyDigits: false });
      ifCards?.();
    } else {
      setCards([]);
      choose({ awaitsAmount: true });
    }
  }
  ask("digits", { lead: say("cardsOrAmount", { digits }) }, () => answer(true));
  dialog.querySelector("[data-close]").onclick = () => answer(false);
  // The focus is on no button, so that the Enter which ends an amount cannot answer the question.
  dialog.onkeydown = (event) => {
    if (event.key !== "+" && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    answer(event.key === "+");
  };
  return true;
}
