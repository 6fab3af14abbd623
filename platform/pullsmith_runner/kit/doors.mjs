// The jail has no network but its own loopback. This puts the runner's two sockets on it.
import net from "node:net";

for (const [name, port] of [["proxy", 8398], ["model", 8399]]) {
  net
    .createServer({ noDelay: true }, (client) => {
      const runner = net.connect(`/run/pullsmith/${name}.sock`);
      client.on("error", () => runner.destroy()).pipe(runner);
      runner.on("error", () => client.destroy()).pipe(client);
    })
    .listen(port, "127.0.0.1")
    .unref();
}
