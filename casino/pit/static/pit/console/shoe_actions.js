// Starting, burning from, passing and ending the shoe.

import { ask } from "./dialogs.js";
import { byId, el, show } from "./dom.js";
import { changeDraft, clearDraft } from "./draft.js";
import { face } from "./drawing.js";
import { fromApi, grouped, sum, toApi } from "./money.js";
import { aShoe, need, noCardsOut } from "./needs.js";
import { real } from "./positions.js";
import { commissionPaid } from "./seat_actions.js";
import { tell } from "./session.js";
import { enqueue, perform, requireConnection, sync } from "./sync.js";
import { currentTable } from "./table.js";
import { Mistake, say, who } from "./words.js";

function cardsOut({ table, draft }, { cards, unseen }) {
  const count = unseen.value.normalize("NFKC").trim();
  if (!/^\d{0,3}$/.test(count)) throw new Mistake(say("notACount", { text: unseen.value }));
  return { shoe: draft.place?.shoe ?? table.shoe.number, cards: cards.value, unseen: Number(count) };
}

function startShoe({ table: { terms } }) {
  requireConnection();
  byId("start-shoe").querySelector("label").hidden = terms.burn === "none";
  ask("start-shoe", { lead: say(`burn_${terms.burn}`) }, async ({ turned_card }) => {
    const body = { turned_card: turned_card.value.trim() || undefined };
    const shoe = await perform({ path: "shoe/start", body, label: say("startShoeLabel") });
    const faceDown = terms.cards - shoe?.cards_left - 1;
    tell(...(faceDown > 0 ? [say("burnt", { count: faceDown })] : []));
  });
}

function misdeal(found) {
  const { draft } = found;
  ask("misdeal", { values: { cards: draft.cards.map(face).join(" ") } }, async (fields) => {
    const body = { reason: fields.reason.value, ...cardsOut(found, fields) };
    const sent = perform({ path: "shoe/misdeal", body, label: say("misdealLabel") });
    // The cards leave the keypad as they enter the outbox, or a reload in between would leave them in both.
    changeDraft({ cards: [], place: null });
    try {
      await sent;
    } catch (refusal) {
      changeDraft(draft);
      throw refusal;
    }
  });
}

function debtorRow(stay) {
  const paid = el("input", {
    name: `paid-${stay.position}`,
    value: toApi(stay.owed),
    class: "amount",
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": say("paidBy", { who: who(stay) }),
  });
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, who(stay)),
    el("td", {}, el("bdi", {}, stay.patron ?? say("unknownPatron"))),
    el("td", { class: "num" }, grouped(stay.owed)),
    el("td", { class: "num" }, paid),
  );
}

// Lists who owes, and keeps what has been typed for anyone in `before` whose debt is the same.
function listDebtors(form, table, before = []) {
  const debtors = table.stays.filter((stay) => stay.owed);
  const unchanged = before.filter((was) => debtors.some((is) => is.position === was.position && is.owed === was.owed));
  const typed = unchanged.map((stay) => [stay, paidField(form, stay).value]);
  form.querySelector("table").hidden = !debtors.length;
  form.querySelector("tbody").replaceChildren(...debtors.map(debtorRow));
  for (const [stay, value] of typed) paidField(form, stay).value = value;
  form.querySelector("[data-lead]").textContent = say(debtors.length ? "changeWhoPaidLess" : "nothingToCollect");
  form.oninput = () => show(form.querySelector("[data-total]"), debtors.length && totals(form, debtors));
  form.oninput();
  return debtors;
}

const paidField = (form, stay) => form.elements[`paid-${stay.position}`];
const payments = (form, debtors) => debtors.map((stay) => commissionPaid(paidField(form, stay), stay));
const debtsOf = (stays) => String(stays.filter((stay) => stay.owed).map((stay) => [real(stay.position), stay.owed]));

function endShoe({ table }) {
  requireConnection();
  const form = byId("end-shoe").querySelector("form");
  let debtors = listDebtors(form, table);
  const bySeat = (amounts) => debtors.map(({ seat, position }, i) => ({ seat, position, amount: toApi(amounts[i]) }));

  // The server ends the shoe only if `owed`, the list on show, is still right.
  async function send() {
    const [paid, owed] = [payments(form, debtors), debtors.map((stay) => stay.owed)].map(bySeat);
    const body = { shoe: table.shoe.number, paid, owed };
    try {
      return await perform({ path: "shoe/end", body, label: say("endShoeLabel") });
    } catch (refusal) {
      if (!(refusal instanceof Mistake) || debtsOf(currentTable().stays) === debtsOf(debtors)) throw refusal;
      debtors = listDebtors(form, currentTable(), debtors);
      throw new Mistake(say("owedChanged"));
    }
  }

  ask("end-shoe", {}, async () => {
    const ended = await send();
    clearDraft();
    const added = (rows) => grouped(sum(rows.map((row) => fromApi(row.amount))));
    if (ended?.collected) tell(say("shoeEnded", { paid: added(ended.collected), unpaid: added(ended.unpaid) }));
  });
}

function totals(form, debtors) {
  try {
    const paid = sum(payments(form, debtors));
    return say("collecting", { paid: grouped(paid), unpaid: grouped(sum(debtors.map((stay) => stay.owed)) - paid) });
  } catch (error) {
    if (error instanceof Mistake) return error.message;
    throw error;
  }
}

export const shoeActions = {
  startShoe: {
    shown: ({ table }) => !table.shoe,
    needs: [need(({ table }) => !table.shoe, "shoeUnderWay")],
    run: startShoe,
  },
  endShoe: { shown: ({ table }) => table.shoe, needs: [aShoe, noCardsOut], run: endShoe },
  misdeal: { needs: [aShoe], run: misdeal },
  burn: {
    needs: [aShoe],
    run(found) {
      ask("burn", {}, (fields) => {
        const body = { ...cardsOut(found, fields), exposed: fields.exposed.checked };
        return perform({ path: "shoe/burn", body, label: say("burnLabel") });
      });
    },
  },
  passShoe: {
    shown: ({ table }) => table.kind === "full",
    needs: [aShoe, noCardsOut, need(({ table }) => table.holder !== null, "nobodySeated")],
    run() {
      enqueue({ path: "shoe/pass", body: {}, label: say("passLabel") });
      sync();
    },
  },
};
