// Follows a run's socket. Every connection resumes after the last event that was handed on.
// Returns a function that ends the following.

const RUN_IS_OVER = 1000;
const ACCESS_LOST = 4403;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;

export function follow({ path, after, onEvent, onState }) {
  let wait = FIRST_WAIT_MS;
  let isOver = false;
  let socket, retry;

  function connect() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}${path}?after=${after}`);
    socket.onopen = () => onState("Live");
    socket.onmessage = ({ data }) => take(JSON.parse(data));
    socket.onclose = ({ code }) => closed(code);
  }

  function take(event) {
    if (event.seq <= after) return;
    after = event.seq;
    wait = FIRST_WAIT_MS;
    isOver ||= event.type === "status" && Boolean(event.data.final);
    onEvent(event);
  }

  function closed(code) {
    // A proxy may close with the normal code too, so the last event has to agree.
    if (code === RUN_IS_OVER && isOver) return onState("");
    if (code === ACCESS_LOST) return location.reload();
    onState("Reconnecting…");
    retry = setTimeout(connect, wait);
    wait = Math.min(2 * wait, LONGEST_WAIT_MS);
  }

  function stop() {
    clearTimeout(retry);
    socket.onmessage = socket.onclose = null;
    // Closing a socket that is still connecting would be logged as an error.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }

  connect();
  return stop;
}
