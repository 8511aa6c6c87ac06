// The actions that start, burn from, pass and end the shoe.

import { byId, el, openForm, show } from "./dom.js";
import { changeDraft, clearDraft } from "./draft.js";
import { fromApi, grouped, sum, toApi } from "./money.js";
import { realPosition } from "./positions.js";
import { face } from "./rules.js";
import { commissionPaid } from "./seat_actions.js";
import { showMessages } from "./session.js";
import { aShoe, betsOpen, need, noCardsOut } from "./state.js";
import { enqueue, perform, requireConnection, sync } from "./sync.js";
import { currentTable } from "./table.js";
import { _, Mistake, who } from "./words.js";

function cardsOut({ table, draft }, { cards, unseen }) {
  const count = unseen.value.normalize("NFKC").trim();
  if (!/^\d{0,3}$/.test(count)) throw new Mistake(_("“%(text)s” is not a number of cards.", { text: unseen.value }));
  return { shoe: draft.place?.shoe ?? table.shoe.number, cards: cards.value, unseen: Number(count) };
}

function startShoe({ table: { tableRules } }) {
  requireConnection();
  byId("start-shoe").querySelector("label").hidden = tableRules.burn === "none";
  const leads = {
    turned_card: _("Leave it empty if you did not see the card."),
    one_card: _("One card is burnt. Give it only if it was seen."),
    none: _("This table burns no cards."),
  };
  openForm("start-shoe", { lead: leads[tableRules.burn] }, async ({ turned_card }) => {
    const body = { turned_card: turned_card.value.trim() || undefined };
    const shoe = await perform({ path: "shoe/start", body, label: _("start of the shoe") });
    const faceDown = tableRules.cards - shoe?.cards_left - 1;
    showMessages(...(faceDown > 0 ? [_("Burn %(count)s more, face down.", { count: faceDown })] : []));
  });
}

function misdeal(state) {
  const { draft } = state;
  // The server adds the cards that a device has sent.
  const keyed = draft.cards.slice(state.table.inProgress?.cards.length ?? 0);
  openForm("misdeal", { values: { cards: keyed.map(face).join(" ") } }, async (fields) => {
    const body = { reason: fields.reason.value, ...cardsOut(state, fields) };
    const sent = perform({ path: "shoe/misdeal", body, label: _("misdeal") });
    // The cards leave the keypad as they enter the outbox, or a reload in between would leave them in both.
    changeDraft({ cards: [], place: null, bets: draft.bets });
    try {
      await sent;
    } catch (refusal) {
      changeDraft(draft);
      throw refusal;
    }
  });
}

function debtorRow(seated) {
  const paid = el("input", {
    name: `paid-${seated.position}`,
    value: toApi(seated.owed),
    class: "amount",
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": _("Paid by %(who)s", { who: who(seated) }),
  });
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, who(seated)),
    el("td", {}, el("bdi", {}, seated.patron ?? _("No card"))),
    el("td", { class: "num" }, grouped(seated.owed)),
    el("td", { class: "num" }, paid),
  );
}

// Lists who owes, and keeps what has been typed for anyone in `before` whose debt is the same.
function listDebtors(form, table, before = []) {
  const debtors = table.seatedPatrons.filter((seated) => seated.owed);
  const unchanged = before.filter((was) => debtors.some((is) => is.position === was.position && is.owed === was.owed));
  const typed = unchanged.map((seated) => [seated, paidField(form, seated).value]);
  form.querySelector("table").hidden = !debtors.length;
  form.querySelector("tbody").replaceChildren(...debtors.map(debtorRow));
  for (const [seated, value] of typed) paidField(form, seated).value = value;
  show(
    form.querySelector("[data-lead]"),
    debtors.length ? _("Change the amount of anyone who pays less.") : _("Nobody owes commission."),
  );
  form.oninput = () => show(form.querySelector("[data-total]"), debtors.length && totals(form, debtors));
  form.oninput();
  return debtors;
}

const paidField = (form, seated) => form.elements[`paid-${seated.position}`];
const payments = (form, debtors) => debtors.map((seated) => commissionPaid(paidField(form, seated), seated));
const debtsOf = (seatedPatrons) =>
  String(seatedPatrons.filter((seated) => seated.owed).map((seated) => [realPosition(seated.position), seated.owed]));

function endShoe({ table }) {
  requireConnection();
  const form = byId("end-shoe").querySelector("form");
  let debtors = listDebtors(form, table);
  const bySeat = (amounts) => debtors.map(({ seat, position }, i) => ({ seat, position, amount: toApi(amounts[i]) }));

  // The server ends the shoe only if `owed`, the list on show, is still right.
  async function send() {
    const [paid, owed] = [payments(form, debtors), debtors.map((seated) => seated.owed)].map(bySeat);
    const body = { shoe: table.shoe.number, paid, owed };
    try {
      return await perform({ path: "shoe/end", body, label: _("end of the shoe") });
    } catch (refusal) {
      if (!(refusal instanceof Mistake) || debtsOf(currentTable().seatedPatrons) === debtsOf(debtors)) throw refusal;
      debtors = listDebtors(form, currentTable(), debtors);
      throw new Mistake(_("What is owed has changed, so the shoe has not ended. Check this list again."));
    }
  }

  openForm("end-shoe", {}, async () => {
    const ended = await send();
    clearDraft();
    const added = (rows) => grouped(sum(rows.map((row) => fromApi(row.amount))));
    if (ended?.collected && (debtors.length || !table.rated))
      showMessages(
        _("The shoe has ended. Collected %(paid)s; left owing %(unpaid)s.", {
          paid: added(ended.collected),
          unpaid: added(ended.unpaid),
        }),
      );
  });
}

function totals(form, debtors) {
  try {
    const paid = sum(payments(form, debtors));
    return _("Collect %(paid)s. Left owing: %(unpaid)s.", {
      paid: grouped(paid),
      unpaid: grouped(sum(debtors.map((seated) => seated.owed)) - paid),
    });
  } catch (error) {
    if (error instanceof Mistake) return error.message;
    throw error;
  }
}

export const shoeActions = {
  startShoe: {
    shown: ({ table }) => !table.shoe,
    needs: [need(({ table }) => !table.shoe, _("A shoe is under way."))],
    run: startShoe,
  },
  endShoe: { shown: ({ table }) => table.shoe, needs: [aShoe, noCardsOut, betsOpen], run: endShoe },
  misdeal: { needs: [aShoe], run: misdeal },
  burn: {
    needs: [aShoe],
    run(state) {
      openForm("burn", {}, (fields) => {
        const body = { ...cardsOut(state, fields), exposed: fields.exposed.checked };
        return perform({ path: "shoe/burn", body, label: _("burn") });
      });
    },
  },
  passShoe: {
    shown: ({ table, rated }) => table.kind === "full" && !rated,
    needs: [aShoe, noCardsOut, betsOpen, need(({ table }) => table.holder !== null, _("Nobody is seated."))],
    run() {
      enqueue({ path: "shoe/pass", body: {}, label: _("passing the shoe") });
      sync();
    },
  },
};
