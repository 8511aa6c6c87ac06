// What actions commonly need. Each gives nothing if it is met, and otherwise the phrase that says what is missing.

export const need = (test, phrase) => (found) => (test(found) ? null : phrase);

export const aPatron = need(({ stay }) => stay, "choosePatronFirst");

export const aShoe = need(({ table }) => table.shoe, "startShoeFirst");

// A hand that has begun can be finished, though another device has ended its shoe.
export const aShoeOrHand = need(({ table, draft }) => table.shoe || draft.place, "startShoeFirst");

export const noCardsOut = need(({ draft }) => !draft.cards.length, "finishHandFirst");
