// Keeps a run's parts up to date: adds events to the trace, and refreshes what they make stale.

import { follow } from "./follow.js";
import { Trace } from "./trace.js";

// Returns a function that ends the watching.
export function watchRun() {
  const scroller = document.getElementById("trace");
  if (!scroller) return () => {};
  const trace = new Trace(scroller);
  const { socket, after } = scroller.dataset;
  if (!socket) return () => {};
  const connection = document.getElementById("connection");
  return follow({
    path: socket,
    after: Number(after),
    onState: (state) => (connection.textContent = state),
    onEvent({ type, data, html }) {
      trace.add(html);
      refreshAfter(type);
      if (data.final) refreshAfter("final");
    },
  });
}

function refreshAfter(news) {
  for (const part of document.querySelectorAll(`[data-stale-after~="${news}"]`)) {
    htmx.trigger(part, "refresh");
  }
}
