// Patrons sitting down, buying in, paying commission, moving and leaving.

import { choose } from "./choice.js";
import { ask } from "./dialogs.js";
import { fromApi, grouped, parseTyped, toApi } from "./money.js";
import { aPatron, need } from "./needs.js";
import { tell } from "./session.js";
import { answerTo, enqueue, perform, requireConnection } from "./sync.js";
import { currentTable } from "./table.js";
import { isolated, Mistake, say, who } from "./words.js";

const seatPath = (seat, action) => `seats/${encodeURIComponent(seat)}/${action}`;

const named = (stay) => (stay.patron ? `${who(stay)} (${isolated(stay.patron)})` : who(stay));

function freeSeat({ labels, stays }) {
  return labels.find((seat) => !stays.some((stay) => stay.seat === seat && !stay.behind));
}

function optionalAmount(field) {
  const minor = parseTyped(field.value);
  return minor === null ? undefined : toApi(minor);
}

function requiredAmount(field, { least }) {
  const minor = parseTyped(field.value);
  if (minor !== null && minor >= least) return minor;
  throw new Mistake(say("notAnAmount", { text: field.value, example: "100" }));
}

export function commissionPaid(field, stay, { least = 0 } = {}) {
  const paid = requiredAmount(field, { least });
  if (paid > stay.owed) throw new Mistake(say("paysTooMuch", { who: who(stay), amount: grouped(stay.owed) }));
  return paid;
}

function whatIsOwed(stay) {
  const refund = stay.refund ? ` ${say("isOwedRefund", { amount: grouped(stay.refund) })}` : "";
  return say("owesCommission", { who: named(stay), amount: grouped(stay.owed) }) + refund;
}

function requireNoLiveBet({ draft, stay }) {
  if (draft.cards.length && draft.bets.some((bet) => bet.position === stay.position)) {
    throw new Mistake(say("betOnHand", { who: who(stay) }));
  }
}

function requireFree(seat, behind) {
  if (!behind.checked && currentTable().stays.some((stay) => stay.seat === seat.value && !stay.behind)) {
    throw new Mistake(say("seatTaken", { seat: seat.value }));
  }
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
    label: say("sitLabel", { seat: seat.value }),
    takesSeat: true,
  });
  const seated = await answerTo(entry);
  choose({ position: entry.provisional });
  if (seated?.debts?.some((debt) => !debt.at_table)) tell(say("oldDebts", { who: named(seated) }));
}

function buyIn(stay, field) {
  const [bought, { position }] = [requiredAmount(field, { least: 1 }), stay];
  return perform({
    path: seatPath(stay.seat, "buy-in"),
    body: { position, amount: toApi(bought) },
    label: say("buyInLabel", { who: who(stay), amount: grouped(bought) }),
  });
}

function payCommission(stay, field) {
  const [paid, { position }] = [commissionPaid(field, stay, { least: 1 }), stay];
  return perform({
    path: seatPath(stay.seat, "commission"),
    body: { position, amount: toApi(paid) },
    label: say("commissionLabel", { who: who(stay), amount: grouped(paid) }),
  });
}

function move(stay, { seat, behind }) {
  requireFree(seat, behind);
  // The choice follows the patron to the new seat.
  choose({ position: stay.position });
  return perform({
    path: seatPath(stay.seat, "move"),
    body: { position: stay.position, to: seat.value, behind: behind.checked },
    label: say("moveLabel", { who: who(stay) }),
    takesSeat: true,
  });
}

// The amount is always sent, so that the books get what the dealer took even if the debt has changed since.
async function leave(stay, fields) {
  const [paid, { position }] = [commissionPaid(fields.paid, stay), stay];
  // Nobody is chosen in their place.
  choose({ position });
  const left = await perform({
    path: seatPath(stay.seat, "leave"),
    body: { position, paid: toApi(paid), chips_out: optionalAmount(fields.chips_out) },
    label: say("leaveLabel", { who: who(stay) }),
  });
  const unpaid = left?.commission_unpaid ? fromApi(left.commission_unpaid) : stay.owed - paid;
  if (unpaid) tell(say("leftUnpaid", { who: named(stay), amount: grouped(unpaid) }));
}

export const seatActions = {
  sit: {
    run({ table }, label) {
      requireConnection();
      const seat = label ?? freeSeat(table);
      ask("sit", { values: { seat: seat ?? table.labels[0], behind: !seat } }, sit);
    },
  },
  buyIn: {
    needs: [aPatron],
    run: ({ stay }) => ask("buy-in", { lead: named(stay) }, ({ amount }) => buyIn(stay, amount)),
  },
  payCommission: {
    needs: [aPatron, need(({ stay }) => stay?.owed, "nothingOwed")],
    run({ stay }) {
      const form = { lead: whatIsOwed(stay), values: { amount: toApi(stay.owed) } };
      ask("commission", form, ({ amount }) => payCommission(stay, amount));
    },
  },
  move: {
    needs: [aPatron],
    run(found) {
      requireNoLiveBet(found);
      requireConnection();
      const { table, stay } = found;
      const form = { lead: named(stay), values: { seat: freeSeat(table) ?? stay.seat } };
      ask("move", form, (fields) => move(stay, fields));
    },
  },
  leave: {
    needs: [aPatron],
    run(found) {
      requireNoLiveBet(found);
      const { stay } = found;
      ask("leave", { lead: whatIsOwed(stay), values: { paid: toApi(stay.owed) } }, (fields) => leave(stay, fields));
    },
  },
};
