// The actions by which patrons sit down, buy in, pay commission, move and leave.

import { request } from "./api.js";
import { openForm, setup } from "./dom.js";
import { fromApi, grouped, notAnAmount, parseTyped, toApi } from "./money.js";
import { session, showMessages } from "./session.js";
import { aPatron, choose, need } from "./state.js";
import { answerTo, enqueue, perform, requireConnection } from "./sync.js";
import { currentTable } from "./table.js";
import { _, isolated, Mistake, who } from "./words.js";

const seatPath = (seat, action) => `seats/${encodeURIComponent(seat)}/${action}`;

const named = (seated) => (seated.patron ? `${who(seated)} (${isolated(seated.patron)})` : who(seated));

function freeSeat({ labels, seatedPatrons }) {
  return labels.find((seat) => !seatedPatrons.some((seated) => seated.seat === seat && !seated.behind));
}

function optionalAmount(field) {
  const minor = parseTyped(field.value);
  return minor === null ? undefined : toApi(minor);
}

export function requiredAmount(field, { least }) {
  const minor = parseTyped(field.value);
  if (minor !== null && minor >= least) return minor;
  throw notAnAmount(field.value, "100");
}

export function commissionPaid(field, seated, { least = 0 } = {}) {
  const paid = requiredAmount(field, { least });
  if (paid > seated.owed) {
    throw new Mistake(_("%(who)s owes only %(amount)s.", { who: who(seated), amount: grouped(seated.owed) }));
  }
  return paid;
}

function whatIsOwed(seated) {
  const owes = _("%(who)s owes %(amount)s in commission.", { who: named(seated), amount: grouped(seated.owed) });
  const amount = grouped(seated.refund);
  const refund = _("The house owes them %(amount)s from a voided hand: call the pit boss.", { amount });
  const chips = { amount: grouped(Math.abs(seated.adjustment ?? 0)) };
  return [
    owes,
    seated.refund && refund,
    seated.adjustment < 0 && _("The house owes them %(amount)s from a corrected hand: call the pit boss.", chips),
    seated.adjustment > 0 && _("They also owe %(amount)s from a corrected hand: call the pit boss.", chips),
  ]
    .filter(Boolean)
    .join(" ");
}

function requireNoLiveBet({ draft, seated }) {
  if ((draft.cards.length || draft.locked) && draft.bets.some((bet) => bet.position === seated.position)) {
    throw new Mistake(
      _("%(who)s has a bet on this hand. Finish the hand or clear the bet first.", { who: who(seated) }),
    );
  }
}

function requireFree(seat, behind) {
  if (!behind.checked && currentTable().seatedPatrons.some((seated) => seated.seat === seat.value && !seated.behind)) {
    throw new Mistake(_("Seat %(seat)s is taken.", { seat: seat.value }));
  }
}

// Without an answer, the card is taken as known, so that the table does not wait.
async function isNewCard(card) {
  if (session.link !== "up") return false;
  const url = `${location.pathname}?card=${encodeURIComponent(card)}`;
  return (await request(url, { signal: AbortSignal.timeout(setup.form_wait_ms) })).body.is_new === true;
}

// Wraps a form's `submit`, so that a card which no patron has must be confirmed: it may only be mistyped.
export function askingAboutNewCards(submit) {
  let askedAbout;
  return async (fields) => {
    const card = fields.patron.value.trim();
    if (card && card !== askedAbout && (await isNewCard(card))) {
      askedAbout = card;
      const button = fields.new_patron;
      button.hidden = false;
      button.closest("dialog").addEventListener("close", () => (button.hidden = true), { once: true });
      const facts = { card: isolated(card) };
      throw new Mistake(_("No patron has the card %(card)s. Check the number. Is this a new patron?", facts));
    }
    return submit(fields);
  };
}

// Wraps a form's `submit`, so that a buy-in of more than the tray holds must be sent twice: it is likely a slip.
// It is not refused, since the tray's figure may be out of date.
function askingAboutLargeBuyIns(name, submit) {
  let askedAbout;
  return (fields) => {
    const [amount, { cashInTray }] = [parseTyped(fields[name].value), currentTable()];
    if (amount && amount > (cashInTray ?? Infinity) && amount !== askedAbout) {
      askedAbout = amount;
      const facts = { amount: grouped(amount) };
      throw new Mistake(_("%(amount)s is more than the tray holds. Check it, and press again if it is right.", facts));
    }
    return submit(fields);
  };
}

async function sit({ seat, behind, patron, buy_in, chips_in }) {
  requireFree(seat, behind);
  const entry = enqueue({
    path: seatPath(seat.value, "sit"),
    body: {
      patron: patron.value.trim() || undefined,
      buy_in: parseTyped(buy_in.value) ? optionalAmount(buy_in) : undefined,
      chips_in: optionalAmount(chips_in),
      behind: behind.checked,
    },
    label: _("a patron at seat %(seat)s", { seat: seat.value }),
    takesSeat: true,
  });
  const answer = await answerTo(entry);
  choose({ position: entry.provisional });
  if (answer?.debts?.some((debt) => !debt.at_table)) {
    showMessages(_("%(who)s has an earlier debt or refund open: tell the pit boss.", { who: named(answer) }));
  }
}

function buyIn(seated, field) {
  const [bought, { position }] = [requiredAmount(field, { least: 1 }), seated];
  return perform({
    path: seatPath(seated.seat, "buy-in"),
    body: { position, amount: toApi(bought) },
    label: _("buy-in of %(amount)s (%(who)s)", { who: who(seated), amount: grouped(bought) }),
  });
}

function payCommission(seated, field) {
  const [paid, { position }] = [commissionPaid(field, seated, { least: 1 }), seated];
  return perform({
    path: seatPath(seated.seat, "commission"),
    body: { position, amount: toApi(paid) },
    label: _("commission of %(amount)s (%(who)s)", { who: who(seated), amount: grouped(paid) }),
  });
}

function move(seated, { seat, behind }) {
  requireFree(seat, behind);
  // The choice follows the patron to the new seat.
  choose({ position: seated.position });
  return perform({
    path: seatPath(seated.seat, "move"),
    body: { position: seated.position, to: seat.value, behind: behind.checked },
    label: _("change of seat (%(who)s)", { who: who(seated) }),
    takesSeat: true,
  });
}

// The amount is always sent, so that the books get what the dealer took even if the debt has changed since.
async function leave(seated, fields) {
  const [paid, { position }] = [commissionPaid(fields.paid, seated), seated];
  // Nobody is chosen in their place.
  choose({ position });
  const left = await perform({
    path: seatPath(seated.seat, "leave"),
    body: { position, paid: toApi(paid), chips_out: optionalAmount(fields.chips_out) },
    label: _("leaving (%(who)s)", { who: who(seated) }),
  });
  const unpaid = left?.commission_unpaid ? fromApi(left.commission_unpaid) : seated.owed - paid;
  if (unpaid) showMessages(_("%(who)s left %(amount)s unpaid.", { who: named(seated), amount: grouped(unpaid) }));
}

// Patrons who were seated before the table became rated can still pay and leave.
const hasSeats = ({ table, rated }) => !rated || table.seatedPatrons.length;

export const seatActions = {
  sit: {
    shown: ({ rated }) => !rated,
    run({ table }, label) {
      requireConnection();
      const seat = label ?? freeSeat(table);
      const values = { seat: seat ?? table.labels[0], behind: !seat };
      openForm("sit", { values }, askingAboutLargeBuyIns("buy_in", askingAboutNewCards(sit)));
    },
  },
  buyIn: {
    shown: ({ rated }) => !rated,
    needs: [aPatron],
    run({ seated }) {
      const submit = askingAboutLargeBuyIns("amount", ({ amount }) => buyIn(seated, amount));
      openForm("buy-in", { lead: named(seated) }, submit);
    },
  },
  payCommission: {
    shown: hasSeats,
    needs: [aPatron, need(({ seated }) => seated?.owed, _("This patron owes no commission."))],
    run({ seated }) {
      const form = { lead: whatIsOwed(seated), values: { amount: toApi(seated.owed) } };
      openForm("commission", form, ({ amount }) => payCommission(seated, amount));
    },
  },
  move: {
    shown: ({ rated }) => !rated,
    needs: [aPatron],
    run(state) {
      requireNoLiveBet(state);
      requireConnection();
      const { table, seated } = state;
      const form = { lead: named(seated), values: { seat: freeSeat(table) ?? seated.seat } };
      openForm("move", form, (fields) => move(seated, fields));
    },
  },
  leave: {
    shown: hasSeats,
    needs: [aPatron],
    run(state) {
      requireNoLiveBet(state);
      const { seated } = state;
      openForm("leave", { lead: whatIsOwed(seated), values: { paid: toApi(seated.owed) } }, (fields) =>
        leave(seated, fields),
      );
    },
  },
};
