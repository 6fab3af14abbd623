// The chat page. The turns are drawn anew when one is added or ends, and the live one is watched.

import { watchRun } from "./live.js";

const NEAR_THE_END_PX = 80;

const page = document.documentElement;
let watched;
let stopWatching = () => {};
let isAtEnd = true;

function watchTheLiveTurn() {
  const turns = document.getElementById("turns");
  if (turns === watched) return;
  watched = turns;
  stopWatching();
  stopWatching = watchRun();
}

// htmx listens to new content from these points on, and would miss an earlier "refresh".
document.addEventListener("DOMContentLoaded", watchTheLiveTurn);
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id === "turns") watchTheLiveTurn();
});

// Stay at the end while the page grows, unless the reader has scrolled up.
let lastY = scrollY;
window.addEventListener("scroll", () => {
  const isNear = page.scrollHeight - scrollY - innerHeight < NEAR_THE_END_PX;
  isAtEnd = isNear || (isAtEnd && scrollY >= lastY);
  lastY = scrollY;
});
new ResizeObserver(() => isAtEnd && scrollTo(0, page.scrollHeight)).observe(document.body);
