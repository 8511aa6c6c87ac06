// Offers the browser's own time zone on the first-run form.
"use strict";

const zones = document.querySelector("[data-browser-zone]");
const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && [...zones.options].some((option) => option.value === ownZone)) zones.value = ownZone;
