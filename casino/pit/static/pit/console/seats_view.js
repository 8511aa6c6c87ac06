// The seats with their bets and results, and the bar that places bets.

import { canBet, isTyping } from "./bet_actions.js";
import { actionButton, byId, classes, el, show } from "./dom.js";
import { stakeOf } from "./draft.js";
import { grouped, short, sum } from "./money.js";
import { stayWith } from "./positions.js";
import { session } from "./session.js";
import { titleOf } from "./settlement.js";
import { say, who } from "./words.js";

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

const span = (className, ...children) => el("span", { class: className }, ...children);

function betLines(bet, terms) {
  const verdict = { lose: "lost", push: "push" }[bet.result];
  const stake = span(
    classes("line", bet.result),
    span(`side ${bet.on}`, titleOf(terms, bet.on)),
    " ",
    span("stake", short(bet.amount)),
    verdict && span("verdict", " ", say(verdict)),
  );
  if (bet.result !== "win") return [stake];
  const commission = bet.commission && span("commission", say("commission", { amount: grouped(bet.commission) }));
  return [stake, span("line payout", el("strong", {}, say("pay", { amount: short(bet.payout) })), " ", commission)];
}

function stayTile(stay, { table, draft, settled, previous, breaches, stay: chosen }) {
  const own = ({ position }) => stayWith(table, position) === stay;
  const atRisk = sum(draft.bets.filter(own).map((bet) => bet.amount));
  const lowChips = stay.chips !== null && stay.owed > 0 && stay.chips - atRisk < stay.owed;
  return actionButton(
    "chooseStay",
    stay.position,
    {
      class: classes("place", stay.behind && "behind", settled && "paying"),
      "data-seat": stay.seat,
      "aria-pressed": String(stay === chosen),
    },
    span("line", el("strong", {}, who(stay)), " ", el("bdi", {}, stay.patron ?? say("unknownPatron"))),
    span(
      "line money",
      stay.chips !== null && span("quiet", say("chips", { amount: short(stay.chips) })),
      " ",
      stay.owed && span("owes", say("owes", { amount: grouped(stay.owed) })),
    ),
    span(
      "marks",
      !stay.behind && table.holder === stay.seat && span("tag holder", say("holdsShoe")),
      breaches.some(own) && span("tag bad", say("overLimit")),
      lowChips && span("tag warn", say("lowChips")),
      stay.refund && span("tag warn", say("refund", { amount: grouped(stay.refund) })),
    ),
    span(
      classes("wagered", previous && "past"),
      (previous?.bets ?? settled ?? draft.bets).filter(own).flatMap((bet) => betLines(bet, table.terms)),
    ),
  );
}

function seatTiles(seat, found) {
  const stays = found.table.stays.filter((stay) => stay.seat === seat);
  const tiles = stays.map((stay) => stayTile(stay, found));
  if (stays.some((stay) => !stay.behind)) return tiles;
  const label = [el("strong", {}, who({ seat })), " ", span("quiet", say(found.table.seatsHidden ? "hidden" : "empty"))];
  return [actionButton("sit", seat, { class: "place empty" }, span("line", label)), ...tiles];
}

function wagerButton({ name, title, min, max }, chosen) {
  const limits = min || max ? `${min ? short(min) : ""}–${max ? short(max) : ""}` : say("noLimits");
  const attributes = { "data-key": WAGER_KEYS[name], "aria-pressed": String(name === chosen.name) };
  return actionButton("chooseWager", name, attributes, span(`side ${name}`, title), " ", el("small", {}, limits));
}

function showStake(found) {
  const { stay, wager } = found;
  const field = byId("stake");
  show(byId("stake-label"), stay ? say("stakeLabel", { who: who(stay), wager: wager.title }) : say("noSeatChosen"));
  field.disabled = !session.mayDeal || !canBet(found);
  const forAmount = found.awaitsAmount && !field.disabled;
  byId("console").dataset.digits = forAmount ? "amount" : "cards";
  show(byId("typing"), forAmount ? say("digitsAreAmount") : say("digitsAreCards"));
  field.ariaInvalid = String(Boolean(session.stakeMistake));
  const amount = stay && stakeOf(stay, wager.name);
  const text = amount ? short(amount) : "";
  if (!isTyping() && field.value !== text) field.value = text;
}

let lastChosen;

export function showSeats(found) {
  const { table, stay, wager } = found;
  show(byId("seats"), table.labels.flatMap((seat) => seatTiles(seat, found)));
  show(byId("wagers"), table.terms.wagers.map((each) => wagerButton(each, wager)));
  show(byId("chips"), table.chips.map((chip) => actionButton("addChip", chip, { class: "chip" }, short(chip))));
  showStake(found);
  if (lastChosen && stay?.position !== lastChosen) {
    byId("seats").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }
  lastChosen = stay?.position;
}
