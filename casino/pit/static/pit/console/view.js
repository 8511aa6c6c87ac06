// Drawing the console from its state: the seats and bets, the hand, and the notices.

import { canBet, isTyping, recentStakes, takesBets } from "./bet_actions.js";
import { actionButton, byId, classes, el, show } from "./dom.js";
import { stakeOf } from "./draft.js";
import { grouped, short, sum } from "./money.js";
import * as outbox from "./outbox.js";
import { seatedAt } from "./positions.js";
import { needsMark, rollingMark } from "./rolling.js";
import { endingOf, face, handsAfterCutCard, inCashChips, MAIN_WAGERS, progress, titleOf, total } from "./rules.js";
import { session } from "./session.js";
import { isFailing } from "./storage.js";
import { unreadDecisions } from "./table.js";
import { _, isolated, who } from "./words.js";

const WAGER_KEYS = {
  banker: "b",
  player: "p",
  tie: "e",
  player_pair: "f",
  banker_pair: "g",
  dragon_7: "d",
  panda_8: "n",
  lucky_6: "u",
};

const SUIT_MARKS = { s: "♠", h: "♥", d: "♦", c: "♣" };
// With more wagers than this, their buttons are made smaller.
const FEW_WAGERS = 8;

// Returns each wager's key. One with no key of its own takes that of a side bet which this table does not offer.
function keysOf(wagers) {
  const taken = wagers.map(({ name }) => WAGER_KEYS[name]);
  const spare = Object.values(WAGER_KEYS).filter((key) => !taken.includes(key));
  return wagers.map(({ name }) => WAGER_KEYS[name] ?? spare.shift());
}

const span = (className, ...children) => el("span", { class: className }, ...children);

function betLines(bet, tableRules) {
  const verdict = { lose: _("Lost"), push: _("Push") }[bet.result];
  const stake = span(
    classes("line", bet.result),
    span(`side ${bet.on}`, titleOf(tableRules, bet.on)),
    " ",
    bet.amount && span("stake", short(bet.amount)),
    bet.coupon && span("coupon", " ", _("Coupon %(amount)s", { amount: short(bet.coupon) })),
    verdict && span("verdict", " ", verdict),
  );
  if (bet.result !== "win") return [stake];
  const commission = bet.commission && span("commission", _("Comm. %(amount)s", { amount: grouped(bet.commission) }));
  return [
    stake,
    span("line payout", el("strong", {}, _("Pay %(amount)s", { amount: short(bet.payout) })), " ", commission),
  ];
}

function patronTile(seated, { table, draft, settled, previous, breaches, seated: chosen }) {
  const own = ({ position }) => seatedAt(table, position) === seated;
  const atRisk = sum(draft.bets.filter(own).map(inCashChips));
  const lowChips = seated.chips !== null && seated.owed > 0 && seated.chips - atRisk < seated.owed;
  const rolling = { all: _("Rolling"), main: _("Rolling, B and P") }[rollingMark(seated)];
  return actionButton(
    "choosePatron",
    seated.position,
    {
      class: classes("place", seated.behind && "behind", settled && "paying"),
      "data-seat": seated.seat,
      "aria-pressed": String(seated === chosen),
    },
    span("line", el("strong", {}, who(seated)), " ", el("bdi", {}, seated.patron ?? _("No card"))),
    span(
      "line money",
      seated.chips !== null && span("quiet", _("Chips ≈%(amount)s", { amount: short(seated.chips) })),
      " ",
      seated.owed && span("owes", _("Owes %(amount)s", { amount: grouped(seated.owed) })),
    ),
    span(
      "marks",
      !seated.behind && table.holder === seated.seat && span("tag holder", _("Shoe")),
      rolling && span("tag", rolling),
      !rolling && seated.onTrip && (needsMark(seated) ? span("tag warn", _("Trip: rolling?")) : span("tag", _("Trip"))),
      breaches.some(own) && span("tag bad", _("Limit")),
      lowChips && span("tag warn", _("Low chips")),
      seated.refund && span("tag warn", _("Refund %(amount)s", { amount: grouped(seated.refund) })),
      seated.adjustment < 0 && span("tag warn", _("Underpaid %(amount)s", { amount: short(-seated.adjustment) })),
      seated.adjustment > 0 && span("tag warn", _("Overpaid %(amount)s", { amount: short(seated.adjustment) })),
    ),
    span(
      classes("wagered", previous && !table.hasDevice && "past"),
      (previous?.bets ?? settled ?? draft.bets).filter(own).flatMap((bet) => betLines(bet, table.tableRules)),
    ),
  );
}

function spot(seated, on, { table, draft }) {
  const isUp = draft.bets.some((bet) => bet.position === seated.position && bet.on === on);
  const title = titleOf(table.tableRules, on);
  const label = _("%(who)s, %(wager)s spot", { who: who(seated), wager: title });
  const attributes = { class: classes("spot", on, isUp && "up"), "aria-label": label };
  return actionButton("tapSpot", `${seated.position} ${on}`, attributes, span(`side ${on}`, title));
}

// The betting spots give their room to the payouts once the cards are complete.
function withSpots(seated, state) {
  const spots = takesBets(state) && !state.settled && span("spots", MAIN_WAGERS.map((on) => spot(seated, on, state)));
  return el("div", { class: "patron" }, patronTile(seated, state), spots);
}

function seatTiles(seat, state) {
  const seatedPatrons = state.table.seatedPatrons.filter((seated) => seated.seat === seat);
  const tiles = seatedPatrons.map((seated) => withSpots(seated, state));
  if (state.rated || seatedPatrons.some((seated) => !seated.behind)) return tiles;
  const label = [
    el("strong", {}, who({ seat })),
    " ",
    span("quiet", state.table.seatsHidden ? _("Hidden") : _("Empty")),
  ];
  return [actionButton("sit", seat, { class: "place empty" }, span("line", label)), ...tiles];
}

function wagerButton({ name, title, min, max }, key, chosen) {
  const limits = min || max ? `${min ? short(min) : ""}–${max ? short(max) : ""}` : _("No limits");
  const attributes = { "data-key": key, "aria-pressed": String(name === chosen.name) };
  return actionButton("chooseWager", name, attributes, span(`side ${name}`, title), " ", el("small", {}, limits));
}

function showStake(state) {
  const { seated, wager } = state;
  const field = byId("stake");
  show(byId("stake-label"), seated ? _("%(who)s, %(wager)s", { who: who(seated), wager: wager.title }) : _("Amount"));
  field.disabled = !session.mayDeal || !canBet(state);
  const forAmount = state.awaitsAmount && !field.disabled;
  byId("console").dataset.digits = forAmount ? "amount" : "cards";
  show(byId("typing"), forAmount ? _("Typed digits are the amount") : _("Typed digits are cards"));
  field.ariaInvalid = String(Boolean(session.stakeMistake));
  const amount = seated && stakeOf(seated, wager.name);
  const text = amount ? short(amount) : "";
  if (!isTyping() && field.value !== text) field.value = text;
}

const MOST_AMOUNTS = 5;

// Offers the chosen patron's recent amounts, in order of size so that each tends to keep its place.
function showAmounts(state) {
  const { seated, wager, draft } = state;
  const amounts = canBet(state) && !draft.cards.length ? recentStakes(seated, wager.name).slice(0, MOST_AMOUNTS) : [];
  const buttons = amounts.sort((a, b) => a - b).map((amount) => {
    const attributes = { "aria-pressed": String(amount === stakeOf(seated, wager.name)) };
    return actionButton("setAmount", amount, attributes, short(amount));
  });
  const title = buttons.length && _("%(who)s, %(wager)s: recent amounts", { who: who(seated), wager: wager.title });
  show(byId("amounts"), title && [el("p", {}, title), el("div", {}, buttons)]);
}

let lastChosen;

export function showSeats(state) {
  const { table, seated, wager, rated } = state;
  byId("console").classList.toggle("rated", rated);
  byId("console").classList.toggle("has-device", Boolean(table.hasDevice));
  show(byId("seats"), table.labels.flatMap((seat) => seatTiles(seat, state)));
  const [{ wagers }, keys] = [table.tableRules, keysOf(table.tableRules.wagers)];
  byId("wagers").classList.toggle("many", wagers.length > FEW_WAGERS);
  show(byId("wagers"), !rated && wagers.map((each, index) => wagerButton(each, keys[index], wager)));
  show(byId("chips"), table.chips.map((chip) => actionButton("addChip", chip, { class: "chip" }, short(chip))));
  showStake(state);
  showAmounts(state);
  show(byId("last-result"), rated && table.lastHand && span(`side ${table.lastHand.winner}`, handCall(table.lastHand)));
  if (lastChosen && seated?.position !== lastChosen) {
    byId("seats").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }
  lastChosen = seated?.position;
}

const FIT_STEPS = ["smaller", "one-line-wins", "smallest", "no-chips", "no-spots", "scrolls"];

const seats = byId("seats");

// Keeps every seat in sight. The seats give up one thing after another, as pit.css defines, until they fit.
function fitSeats() {
  for (let taken = 0; taken <= FIT_STEPS.length; taken++) {
    seats.dataset.fit = FIT_STEPS.slice(0, taken).join(" ");
    if (seats.scrollHeight <= seats.clientHeight) return;
  }
}

// Trying a looser layout and going back would lose the place to which the dealer has scrolled.
function refitSeats() {
  const { scrollTop } = seats;
  fitSeats();
  seats.scrollTop = scrollTop;
}

new MutationObserver(refitSeats).observe(seats, { childList: true, subtree: true, attributeFilter: ["class"] });
new ResizeObserver(refitSeats).observe(seats, { box: "border-box" });

function cardFace(card, withSuit) {
  if (!withSuit || !card[1]) return el("span", { class: "card" }, face(card));
  return el("span", { class: `card suit-${card[1]}` }, span(null, face(card)), span(null, SUIT_MARKS[card[1]]));
}

function sideBox(side, cards, { next, winner, needsSuits }) {
  const slots = [0, 1, 2].map((index) => {
    if (cards[index]) return cardFace(cards[index], needsSuits);
    return el("span", { class: classes("slot", next === side && index === cards.length && "next") });
  });
  const score = el("strong", {}, cards.length && String(total(cards)));
  const heading = el("p", {}, span(`side ${side}`, side === "player" ? _("Player") : _("Banker")), score);
  return el("div", { class: classes("box", winner === side && "won") }, heading, el("div", {}, slots));
}

function result(sides) {
  const alone = { banker: _("Banker wins"), player: _("Player wins"), tie: _("Tie") };
  if (!sides.player.length) return alone[sides.winner] ?? "";
  const [player, banker] = [total(sides.player), total(sides.banker)];
  if (player > banker) return _("Player wins %(high)s to %(low)s", { high: player, low: banker });
  if (banker > player) return _("Banker wins %(high)s to %(low)s", { high: banker, low: player });
  return _("Tie at %(high)s", { high: player });
}

const handCall = (hand) => _("Hand %(number)s: %(call)s", { number: hand.number, call: result(hand) });

// Returns the cards on show: the dealer's own or else, where a device sends them, those of its latest hand.
function shownSides({ table, draft, sides, previous }) {
  if (draft.cards.length || !table.hasDevice) return sides;
  return previous ? { ...previous, next: null } : progress(table.inProgress?.cards ?? []);
}

function call({ table, draft, suitFor }, sides) {
  if (suitFor !== null) {
    const card = { card: face(draft.cards[suitFor]) };
    return suitFor % 2 ? _("Suit of Banker's %(card)s", card) : _("Suit of Player's %(card)s", card);
  }
  if (!table.shoe && !draft.place) return session.open ? _("Start a shoe to deal") : _("Table closed");
  if (!sides.next) return result(sides);
  if (sides.player.length + sides.banker.length < 4) return sides.next === "player" ? _("Card to Player") : _("Card to Banker");
  if (sides.next === "player") return _("Player draws");
  return sides.player.length === 2 ? _("Player stands. Banker draws") : _("Banker draws");
}

function totals(bets) {
  return _("Pay %(paid)s · Take %(taken)s · Comm. %(commission)s", {
    paid: short(sum(bets.map((bet) => bet.payout))),
    taken: short(sum(bets.filter((bet) => bet.result === "lose").map((bet) => bet.amount))),
    commission: grouped(sum(bets.map((bet) => bet.commission))),
  }).replace(/ (?=\d)/g, "\u00a0"); // An amount stays on the line of its word.
}

function largestPlayerBet({ labels }, bets) {
  const bySize = (a, b) => b.amount - a.amount || labels.indexOf(a.seat) - labels.indexOf(b.seat);
  return bets.filter((bet) => bet.on === "player").sort(bySize)[0];
}

// Returns the lines under the call, each as [text, class].
function remarks({ table, draft, settled, previous, breaches, cannotSettle, pastLastHand, rated, missedHand }) {
  const { bets } = draft;
  const mistakes = [session.stakeMistake, cannotSettle, ...breaches.map(({ message }) => message)];
  const lines = mistakes.map((text) => [text, "bad"]);
  for (const bet of bets.filter(({ excess }) => excess)) {
    const facts = { who: who(bet), wager: titleOf(table.tableRules, bet.on), amount: short(bet.excess) };
    lines.push([_("%(who)s plays the maximum on %(wager)s. Hand back %(amount)s.", facts), "warn"]);
  }
  if (table.rated && !rated) lines.push([_("This table is now rated. Clear the bets, unless they were dealt to."), "warn"]);
  if (missedHand) lines.push([_("Hand %(number)s was dealt before these bets were locked.", missedHand), "bad"]);
  if (draft.locked) lines.push([_("The bets are locked. The device sends the cards.")]);
  if (!table.shoe && table.hasDevice && table.seatedPatrons.some(({ owed }) => owed)) {
    lines.push([_("The shoe has ended, and commission is still owed."), "warn"]);
  }
  if (pastLastHand) lines.push([_("The last hand has been dealt. End the shoe."), "warn"]);
  else if (table.shoe?.hands_left === 1 || !handsAfterCutCard(draft.cutCardFirst, table.tableRules)) {
    lines.push([_("Last hand of the shoe."), "warn"]);
  } else if (draft.cutCard || table.shoe?.hands_left) {
    lines.push([_("Cut card: one more hand follows this one."), "warn"]);
  }

  if (previous) {
    lines.push([handCall(previous)]);
    if (previous.bets.length) lines.push([totals(previous.bets)]);
    if (previous.bets.some(({ coupon, result }) => coupon && result === "push")) {
      lines.push([_("A coupon stays on a push. Same bets puts it up again."), "warn"]);
    }
  } else if (!bets.length) lines.push([!rated && draft.cards.length && _("No bets are entered."), "warn"]);
  else if (settled) lines.push([totals(settled)]);
  else {
    lines.push([
      _("Bets: %(count)s, for %(amount)s in all.", {
        count: bets.length,
        amount: short(sum(bets.map((bet) => bet.amount))),
      }),
    ]);
    const largest = table.kind === "full" && largestPlayerBet(table, bets);
    if (largest) lines.push([_("Player's cards go to seat %(seat)s.", largest)]);
  }
  return lines.filter(([text]) => text);
}

// Names the cards of a rated table's hand, which have left the panel, for as long as the last can be taken back.
function justKeyed({ draft }) {
  const cards = !draft.cards.length && outbox.recallable()?.draft.cards;
  if (!cards?.length) return null;
  const sides = progress(cards);
  const line = (side, name) => el("p", {}, span(`side ${side}`, [name, ...sides[side].map(face)].join(" ")));
  return [line("player", _("Player")), line("banker", _("Banker"))];
}

export function showHand(state) {
  const [{ table, draft, needsSuits, suitFor }, sides] = [state, shownSides(state)];
  const next = suitFor === null && (table.shoe || draft.place) && sides.next;
  const winner = suitFor === null && !sides.next && (sides.winner ?? endingOf(sides).winner);
  show(byId("cards"), ["player", "banker"].map((side) => sideBox(side, sides[side], { next, winner, needsSuits })));
  show(byId("call"), el("span", { class: classes("side", winner || next) }, call(state, sides)));
  show(byId("outcome"), remarks(state).map(([text, kind]) => el("p", { class: kind }, text)));
  show(byId("just-keyed"), justKeyed(state));

  const place = draft.place ?? (table.shoe && { shoe: table.shoe.number, number: table.shoe.next_hand });
  show(
    byId("shoe"),
    place ? _("Shoe %(shoe)s, hand %(hand)s", { shoe: place.shoe, hand: place.number }) : _("No shoe"),
  );
  document.querySelector("[data-action=toggleCutCard]").ariaPressed = String(draft.cutCard && !draft.cutCardFirst);
  document.querySelector("[data-action=toggleCutCardFirst]").ariaPressed = String(draft.cutCardFirst);
}

const notice = (kind, text, ...buttons) => el("div", { class: classes("notice", kind) }, el("p", {}, text), buttons);

const button = (action, text, value) => actionButton(action, value, {}, text);

const link = (href, text) => el("a", { class: "button", href }, text);

// Shows an entry that is still on this device, and is not simply waiting for the connection.
function problemNotice(entry) {
  const { key, label, refusal, trouble, keyedBy } = entry;
  const by = keyedBy.id !== session.user.id && _("Keyed by %(name)s.", { name: isolated(keyedBy.name) });
  const text = [
    el("strong", {}, _("Not sent yet: %(what)s.", { what: label })),
    ` ${trouble ?? refusal.detail} `,
    by && el("span", { class: "details" }, by),
  ];
  return notice("bad refused", text, button("discard", _("Discard"), key));
}

function heldNotice({ label, detail, discarded, url }) {
  const title = discarded
    ? _("Discarded, and shown to the pit boss: %(what)s.", { what: label })
    : _("Held for the pit boss: %(what)s.", { what: label });
  return notice("warn", [el("strong", {}, title), ` ${detail}`], url && link(url, _("Book it")));
}

function dealerNotice({ seatsHidden }) {
  if (!session.open) return notice("warn", _("This table is closed."));
  if (session.mayDeal) return null;
  const text = session.dealer
    ? _("%(dealer)s is dealing here.", { dealer: isolated(session.dealer) })
    : _("Nobody is dealing here.");
  const take = actionButton("takeTable", null, { class: "primary" }, _("Take the table"));
  return notice("warn", [text, " ", seatsHidden && _("The seats are hidden until you take the table.")], take);
}

function showLink(unsent, held) {
  const parts = [
    { down: _("Offline"), signedOut: _("Signed out") }[session.link],
    unsent.length && _("%(count)s unsent", { count: unsent.length }),
    held.length && _("%(count)s held", { count: held.length }),
  ].filter(Boolean);
  const kind = held.length || session.link !== "up" ? "warn" : !unsent.length && "good";
  show(byId("link"), el("span", { class: classes("tag", kind) }, parts.join(" · ") || _("All sent")));
}

export function showNotices({ table }) {
  const unsent = outbox.entries();
  const heldUp = unsent.some((entry) => entry.trouble) || (session.link !== "up" && unsent.length);
  const problems = unsent.filter((entry) => (entry.trouble || (heldUp && entry.refusal)) && !outbox.isDiscarded(entry));
  showLink(unsent, table.held);
  show(
    byId("notices"),
    session.keyMistake && notice("bad", session.keyMistake.text),
    isFailing() &&
      notice("bad", _("This browser is not saving anything. Do not reload or close the page while a hand is unsent.")),
    session.link === "signedOut" &&
      notice(
        "warn",
        _("Your sign-in has ended. You can go on dealing: hands are kept here until someone signs in."),
        link(location.pathname, _("Sign in")),
      ),
    dealerNotice(table),
    session.messages.map((message) => notice(null, message, button("dismiss", _("OK")))),
    problems.map(problemNotice),
    table.held.map(heldNotice),
    heldUp &&
      notice(
        "warn",
        _("Kept on this device, to be sent: %(list)s.", { list: unsent.map((entry) => entry.label).join("; ") }),
      ),
    table.warnings.map((warning) => notice("warn", warning.message)),
    session.errands.map(({ text, url, button }) => notice(null, text, link(url, button))),
    // What is settled comes last, so that it cannot push what still waits out of sight.
    [...unreadDecisions()].reverse().map(({ id, text }) => notice(null, text, button("markRead", _("OK"), id))),
  );
}
