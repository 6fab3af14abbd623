// Runs a shell command in the checkout, with the runner's proxy on the jail's loopback.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import "./ports.mjs";

const script = 'cd "$REPO" && exec /bin/bash -e -o pipefail -c "$1" 2>&1';
spawn("/bin/bash", ["-c", script, "command", process.argv[2]], { stdio: "inherit" }).on(
  "exit",
  (status, signal) => process.exit(status ?? 128 + constants.signals[signal]),
);
