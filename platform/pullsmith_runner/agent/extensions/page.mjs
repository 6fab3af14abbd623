// One tab of Chromium, and what a person could do in it.
import { setTimeout as sleep } from "node:timers/promises";
import { Chromium } from "./chromium.mjs";
import { inPage } from "./in-page.mjs";

// The same exceptions as NO_PROXY has. Chromium's own would cover more addresses.
const LOCAL_HOSTS = "<-loopback>,localhost,*.localhost,127.0.0.1,0.0.0.0,[::1]";
const HEIGHT = 800;
const LOAD_MS = 15_000;
const REQUESTS_MS = 3_000; // a page that polls never falls quiet
const QUIET_MS = 200;
const MOST_PROBLEMS = 20;

export class Page {
  isLoading = false;
  #session;
  #requests = new Set();
  #busyAt = 0;
  #problems = [];

  constructor(program) {
    this.chromium = new Chromium(program);
  }

  async attach() {
    const { chromium } = this;
    // Only this context has the proxy, so only what pages ask for reaches it.
    const context = await chromium.send("Target.createBrowserContext", {
      proxyServer: process.env.HTTP_PROXY,
      proxyBypassList: LOCAL_HOSTS,
    });
    const { targetId } = await chromium.send("Target.createTarget", { url: "about:blank", ...context });
    const attached = await chromium.send("Target.attachToTarget", { targetId, flatten: true });
    this.#session = attached.sessionId;
    this.#watchLoading(targetId);
    this.#watchProblems();
    await Promise.all(["Page", "Runtime", "Log", "Network"].map((name) => this.#send(`${name}.enable`)));
  }

  async open(url, width) {
    const screen = { width, height: HEIGHT, deviceScaleFactor: 1, mobile: false };
    await this.#send("Emulation.setDeviceMetricsOverride", screen);
    this.#requests.clear();
    const { errorText } = await this.#send("Page.navigate", { url });
    if (errorText?.includes("TUNNEL")) {
      throw new Error(`${url} is outside the run's network setting, or cannot be reached.`);
    }
    await this.#settle();
    if (errorText) throw new Error(`Could not open ${url}: ${errorText}`);
  }

  async click(target) {
    const { x, y } = await this.#find("locate", target);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.#send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
    }
    await this.#settle();
  }

  async type(target, text, submit) {
    const { isField } = await this.#find("focus", target);
    if (!isField) throw new Error(`"${target}" is not a field that takes text.`);
    await this.#send("Input.insertText", { text });
    for (const type of submit ? ["keyDown", "keyUp"] : []) {
      const enter = { key: "Enter", code: "Enter", text: "\r", windowsVirtualKeyCode: 13 };
      await this.#send("Input.dispatchKeyEvent", { type, ...enter });
    }
    await this.#settle();
  }

  /** A JPEG in base64. */
  async photograph(target) {
    if (target) await this.#find("locate", target);
    return (await this.#send("Page.captureScreenshot", { format: "jpeg", quality: 80 })).data;
  }

  read() {
    return this.#evaluate("read");
  }

  takeProblems() {
    return this.#problems.splice(0);
  }

  #send(method, params) {
    return this.chromium.send(method, params, this.#session);
  }

  async #evaluate(...values) {
    const expression = `(${inPage})(...${JSON.stringify(values)})`;
    const reply = await this.#send("Runtime.evaluate", { expression, returnByValue: true });
    if (reply.exceptionDetails) throw new Error(describe(reply.exceptionDetails));
    return reply.result.value;
  }

  async #find(command, target) {
    const found = await this.#evaluate(command, target);
    if (!found) throw new Error(`Nothing visible on the page matches "${target}".`);
    return found;
  }

  async #settle() {
    const start = (this.#busyAt = Date.now());
    const isBusy = () => this.#requests.size || Date.now() - this.#busyAt < QUIET_MS;
    while (this.isLoading && Date.now() - start < LOAD_MS) await sleep(25);
    const loaded = Date.now();
    while (isBusy() && Date.now() - loaded < REQUESTS_MS) await sleep(25);
  }

  #watchLoading(mainFrame) {
    const on = (event, note) =>
      this.chromium.on(event, (details) => {
        note(details);
        this.#busyAt = Date.now();
      });
    on("Page.frameStartedLoading", ({ frameId }) => (this.isLoading ||= frameId === mainFrame));
    on("Page.frameStoppedLoading", ({ frameId }) => (this.isLoading &&= frameId !== mainFrame));
    on("Network.requestWillBeSent", ({ requestId }) => this.#requests.add(requestId));
    on("Network.loadingFinished", ({ requestId }) => this.#requests.delete(requestId));
    on("Network.loadingFailed", ({ requestId }) => this.#requests.delete(requestId));
  }

  #watchProblems() {
    const { chromium } = this;
    chromium.on("Runtime.exceptionThrown", (event) => this.#note(describe(event.exceptionDetails)));
    chromium.on("Runtime.consoleAPICalled", ({ type, args }) => {
      if (type === "error") this.#note(args.map((one) => one.value ?? one.description).join(" "));
    });
    chromium.on("Log.entryAdded", ({ entry: { level, text, url = "" } }) => {
      if (level === "error" && !url.endsWith("/favicon.ico")) this.#note(`${text} ${url}`);
    });
    chromium.on("Page.windowOpen", ({ url }) => this.#note(`Another window was opened: ${url}`));
    // An open dialog would freeze the page.
    chromium.on("Page.javascriptDialogOpening", ({ type, message }) => {
      this.#note(`A dialog (${type}) was accepted: ${message}`);
      this.#send("Page.handleJavaScriptDialog", { accept: true }).catch(() => {});
    });
  }

  #note(problem) {
    if (this.#problems.length < MOST_PROBLEMS) this.#problems.push(problem.slice(0, 300));
  }
}

function describe({ text, exception }) {
  return exception?.description ?? text;
}
