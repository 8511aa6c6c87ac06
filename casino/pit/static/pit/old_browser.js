// Tells a browser that it is too old. This file is ES5 and stands alone, so that any browser can run it.

// isWellFormed came with Safari 16.4 and Chrome 111, the oldest that Pitbook supports.
if (!("isWellFormed" in String.prototype)) document.getElementById("old-browser").removeAttribute("hidden");
