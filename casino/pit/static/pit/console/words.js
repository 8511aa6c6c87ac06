// Helpers for the sentences that the dealer reads.

// Translates a sentence and fills in its %(name)s values. The functions come from Django's JavaScriptCatalog.
export const _ = (sentence, values = {}) => interpolate(gettext(sentence), values, true);

// Keeps a name that runs right to left from rearranging the sentence around it.
export const isolated = (text) => `\u2068${text}\u2069`;

export const who = ({ seat, behind }) => (behind ? _("Behind %(seat)s", { seat }) : _("Seat %(seat)s", { seat }));

// An error whose message is meant for the dealer.
export class Mistake extends Error {}
