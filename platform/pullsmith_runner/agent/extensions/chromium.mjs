// Starts Chromium and speaks the DevTools protocol with it. It lives and dies with Pi's jail.
import { spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { existsSync, mkdtempSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS = [
  ...["--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run"],
  // The jail is its sandbox.
  ...["--no-sandbox", "--no-zygote", "--disable-gpu", "--disable-crash-reporter"],
  // No flag silences all of its calls to Google. Without a proxy they cannot leave the jail.
  ...["--no-proxy-server", "--disable-background-networking", "--disable-component-update"],
  ...["--disable-sync", "--disable-extensions", "--password-store=basic", "--mute-audio"],
  "--disable-features=AutofillServerCommunication,OptimizationHints,Translate,MediaRouter," +
    "PreconnectToSearch,AimEnabled,AimServerEligibilityEnabled",
];

export function findChromium() {
  const { CHROME_BIN, PATH = "" } = process.env;
  const onPath = PATH.split(":").flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return (CHROME_BIN ? [CHROME_BIN] : onPath).find((path) => existsSync(path) && !isSnap(path));
}

// Ubuntu's chromium-browser is a script that starts a snap, which cannot run in the jail.
function isSnap(path) {
  return statSync(path).size < 20_000 && readFileSync(path, "utf8").includes("/snap/bin/");
}

export class Chromium extends EventEmitter {
  hasEnded = false;
  #process;
  #calls = new Map();
  #lastId = 0;
  #unfinished = "";
  #errors = "";

  constructor(program) {
    super();
    // A home of its own keeps its files out of the agent's, which the setup cache stores.
    const home = mkdtempSync("/tmp/chromium-");
    this.#process = spawn(program, [...FLAGS, `--user-data-dir=${home}`], {
      env: { ...process.env, HOME: home },
      stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
      detached: true,
    });
    const [, , errors, requests, replies] = this.#process.stdio;
    errors.on("data", (text) => (this.#errors = (this.#errors + text).slice(-500)));
    replies.setEncoding("utf8").on("data", (text) => this.#receive(text));
    for (const pipe of [requests, replies]) pipe.on("error", () => this.close());
    this.#process.on("error", (error) => this.#end(error.message));
    this.#process.on("exit", () => this.#end(this.#errors));
  }

  send(method, params = {}, sessionId = undefined) {
    return new Promise((resolve, reject) => {
      if (this.hasEnded) throw new Error("The browser has closed. Open the page again.");
      const id = ++this.#lastId;
      this.#calls.set(id, { resolve, reject });
      this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
  }

  close() {
    this.hasEnded = true;
    try {
      process.kill(-this.#process.pid, "SIGKILL");
    } catch {
      // It has gone already.
    }
  }

  #receive(text) {
    const messages = (this.#unfinished + text).split("\0");
    this.#unfinished = messages.pop();
    for (const { id, method, params, result, error } of messages.map((one) => JSON.parse(one))) {
      if (method) this.emit(method, params);
      else if (error) this.#calls.get(id)?.reject(new Error(error.message));
      else this.#calls.get(id)?.resolve(result);
      this.#calls.delete(id);
    }
  }

  #end(reason) {
    this.hasEnded = true;
    for (const { reject } of this.#calls.values()) reject(new Error(`Chromium ended. ${reason}`));
    this.#calls.clear();
  }
}
