// What the server wrote into the page.

export const setup = JSON.parse(document.getElementById("setup").textContent);
