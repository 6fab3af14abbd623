"""What the way from the sandbox through the runner and the gateway adds to a model's first byte."""

import shlex
import subprocess
import sys

from benchmarks.harness import finish, install, interleave, judge
from pullsmith_demo.model import call, say
from pullsmith_runner.jail.layout import MODEL_URL

REQUESTS = 15

# Prints the median milliseconds to the first byte of the body, for a prompt of 20 kB.
PROBE = f"""
import http.client, json, statistics, sys, time
message = {{"role": "user", "content": "word " * 4000}}
body = {{"model": "claude-sonnet-4-6", "max_tokens": 100, "stream": True, "messages": [message]}}
times = []
for _ in range({REQUESTS}):
    time.sleep(0.1)
    start, connection = time.perf_counter(), http.client.HTTPConnection(sys.argv[1])
    connection.request("POST", "/v1/messages", json.dumps(body), {{"x-api-key": sys.argv[2]}})
    reply = connection.getresponse()
    assert reply.status == 200 and reply.read(1), reply.read()
    times.append(time.perf_counter() - start)
    reply.read()
print(statistics.median(times) * 1000)
"""


def through_the_gateway(team):
    command = shlex.join(["python3", "-c", PROBE, MODEL_URL.removeprefix("http://"), "none"])
    run = finish(team.start(call("bash", command=command), then=say("Done.")))
    return {"ms": float(run.data_of("tool_result")[0]["output"])}


def directly(team):
    key = team.model.script(then=say("Done.")).key
    return {
        "ms": float(subprocess.check_output([sys.executable, "-c", PROBE, team.model.host, key]))
    }


def measure(verdicts):
    with install(PULLSMITH_SPARE_SANDBOXES="0") as (team, _):
        got = interleave(ours=lambda: through_the_gateway(team), direct=lambda: directly(team))
    added = got["ours"]["ms"] - got["direct"]["ms"]
    verdicts.figure("Ms that the gateway adds to the first byte:", added, 25)


if __name__ == "__main__":
    judge(measure)
