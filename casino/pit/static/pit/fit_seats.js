// Keeps every seat in sight. The seats give up one thing after another, as pit.css defines, until they fit.

const STEPS = ["smaller", "one-line-wins", "smallest", "no-chips", "scrolls"];

const seats = document.getElementById("seats");

function fit() {
  for (let taken = 0; taken <= STEPS.length; taken++) {
    seats.dataset.fit = STEPS.slice(0, taken).join(" ");
    if (seats.scrollHeight <= seats.clientHeight) return;
  }
}

// Trying a looser layout and going back would lose the place to which the dealer has scrolled.
function refit() {
  const { scrollTop } = seats;
  fit();
  seats.scrollTop = scrollTop;
}

new MutationObserver(refit).observe(seats, { childList: true, subtree: true, characterData: true, attributeFilter: ["class"] });
new ResizeObserver(refit).observe(seats, { box: "border-box" });
