// Starting, burning from, passing and ending the shoe.

import { ask } from "./dialogs.js";
import { byId, el, show } from "./dom.js";
import { changeDraft, clearDraft } from "./draft.js";
import { face } from "./drawing.js";
import { fromApi, grouped, sum, toApi } from "./money.js";
import { commissionPaid, refusedHandNote } from "./seat_actions.js";
import { tell } from "./session.js";
import { perform, requireConnection } from "./sync.js";
import { Mistake, say, who } from "./words.js";

function cardsOut({ cards, unseen }) {
  const count = unseen.value.normalize("NFKC").trim();
  if (!/^\d{0,3}$/.test(count)) throw new Mistake(say("notACount", { text: unseen.value }));
  return { cards: cards.value, unseen: Number(count) };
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

function misdeal({ draft }) {
  ask("misdeal", { values: { cards: draft.cards.map(face).join(" ") } }, async (fields) => {
    const body = { reason: fields.reason.value, ...cardsOut(fields) };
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

function endShoe({ table }) {
  requireConnection();
  const debtors = table.stays.filter((stay) => stay.owed);
  const form = byId("end-shoe").querySelector("form");
  const payments = () => debtors.map((stay) => commissionPaid(form.elements[`paid-${stay.position}`], stay));
  form.querySelector("table").hidden = !debtors.length;
  form.querySelector("tbody").replaceChildren(...debtors.map(debtorRow));
  form.oninput = () => show(form.querySelector("[data-total]"), debtors.length && totals(debtors, payments));
  form.oninput();

  const lead = say(debtors.length ? "changeWhoPaidLess" : "nothingToCollect") + refusedHandNote();
  ask("end-shoe", { lead }, async () => {
    const paid = payments().map((amount, index) => {
      const { seat, position } = debtors[index];
      return { seat, position, amount: toApi(amount) };
    });
    const entry = { path: "shoe/end", body: { paid }, label: say("endShoeLabel"), effect: { endsShoe: true } };
    const ended = await perform(entry);
    clearDraft();
    const added = (rows) => grouped(sum(rows.map((row) => fromApi(row.amount))));
    if (ended?.collected) tell(say("shoeEnded", { paid: added(ended.collected), unpaid: added(ended.unpaid) }));
  });
}

function totals(debtors, payments) {
  try {
    const paid = sum(payments());
    return say("collecting", { paid: grouped(paid), unpaid: grouped(sum(debtors.map((stay) => stay.owed)) - paid) });
  } catch (error) {
    if (error instanceof Mistake) return error.message;
    throw error;
  }
}

const betweenHands = ({ table, draft }) => table.shoe && !draft.cards.length;

export const shoeActions = {
  startShoe: { shown: ({ table }) => !table.shoe, when: ({ table }) => !table.shoe, run: startShoe },
  endShoe: { shown: ({ table }) => table.shoe, when: betweenHands, run: endShoe },
  misdeal: { when: ({ table }) => table.shoe, run: misdeal },
  burn: {
    when: ({ table }) => table.shoe,
    run() {
      ask("burn", {}, (fields) => {
        const body = { ...cardsOut(fields), exposed: fields.exposed.checked };
        return perform({ path: "shoe/burn", body, label: say("burnLabel") });
      });
    },
  },
  passShoe: {
    shown: ({ table }) => table.kind === "full",
    when: (found) => betweenHands(found) && found.table.holder !== null,
    run: () => perform({ path: "shoe/pass", body: {}, label: say("passLabel"), effect: { passesShoe: true } }),
  },
};
