"""An install of several hosts: one PostgreSQL, one bucket, and a data folder for each host.

with Fleet(server_env | {"PULLSMITH_STORAGE_URL": s3.new_url()}) as fleet:
    fleet.add_host("web", "worker")
    fleet.add_host("worker", PULLSMITH_RUNS_PER_HOST="2")
    team = Team.bootstrapped(fleet.wait_until_healthy(), model, github)
"""

import secrets
import shutil
import signal
import sys
from contextlib import ExitStack, suppress

import psutil
import psycopg

from pullsmith_demo.install import START_SECONDS
from tests.support.balancer import Balancer
from tests.support.ready_database import with_database
from tests.support.server import Server, scratch_dir
from tests.support.team import eventually

_KEEP_POSTGRES_UP = """
import signal, time
from pullsmith.install import home, postgres
signal.signal(signal.SIGTERM, lambda *_: exit())
home.prepare()
with postgres.running():
    print("ready", flush=True)
    while True:
        time.sleep(0.5)
        postgres.ensure_started()
"""


class Host(Server):
    """One data folder, with a `pullsmith web`, a `pullsmith worker`, or one of each."""

    def __init__(self, data_dir, env, roles):
        super().__init__(data_dir, env)
        self.roles, self.supervisors = roles, {}

    @property
    def id(self):
        path = self.data_dir / "identity" / "host-id"
        eventually(path.exists, START_SECONDS)
        return path.read_text().strip()

    def start(self):
        """Start whichever of its roles is not running, without waiting for it."""
        for role in self.roles:
            if role not in self.supervisors or self.supervisors[role].poll() is not None:
                address = ("--port", str(self.port)) if role == "web" else ()
                self.supervisors[role] = self.launch(role, *address)
        return self

    def stop(self):
        """As for an upgrade: its runners carry on."""
        for supervisor in self.supervisors.values():
            supervisor.terminate()
        for supervisor in self.supervisors.values():
            supervisor.wait(START_SECONDS)

    def kill(self):
        """As in a power cut: its runners and sandboxes end too, and its disk stays."""
        while doomed := self.processes():
            for process in doomed:
                with suppress(psutil.Error):
                    process.kill()
        for supervisor in self.supervisors.values():
            supervisor.wait()


class Fleet:
    """Stands in for a `Server` where a `Team` wants one. Its `url` is a load balancer's."""

    def __init__(self, env):
        self.hosts, self._given, self._cleanup = [], env, ExitStack()

    def __enter__(self):
        with ExitStack() as cleanup:
            self.folder = scratch_dir()
            cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.balancer = cleanup.enter_context(Balancer())
            self.url = f"http://127.0.0.1:{self.balancer.port}"
            self._start_postgres(cleanup)
            self._cleanup = cleanup.pop_all()
        self.env = {
            "DATABASE_URL": f"postgres://pullsmith@/pullsmith?host={self._socket_dir}",
            "PULLSMITH_PUBLIC_URL": self.url,
            "PULLSMITH_SECRET_KEY": secrets.token_hex(32),
            "PULLSMITH_ENCRYPTION_KEYS": secrets.token_hex(32),
            "PULLSMITH_WORKERS": "2",
            **self._given,
        }
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    def new_host(self, *roles, **env):
        """A host that is not started, and so not yet part of the fleet."""
        host = Host(self.folder / f"host-{secrets.token_hex(3)}", self.env | env, roles)
        self._cleanup.callback(host.close)
        return host

    def add_host(self, *roles, **env):
        host = self.new_host(*roles, **env).start()
        self.hosts.append(host)
        if "web" in roles:
            self.balancer.backends.append(host.port)
        return host

    def wait_until_healthy(self):
        eventually(lambda: all(map(self._is_up, self.hosts)), 2 * START_SECONDS)
        return self

    def host_of(self, run):
        """The host that has the run's sandbox, once there is one."""
        query = (
            "SELECT host FROM runs_sandbox s JOIN runs_attempt a ON a.sandbox_id = s.id"
            " WHERE a.run_id = %s"
        )
        [(host_id,)] = eventually(lambda: self.sql(query, run.id))
        return next(host for host in self.hosts if host.id == host_id)

    def restart_postgres(self):
        """Crash it, and wait until it has recovered."""
        old = self.database.postmaster()
        old.send_signal(signal.SIGQUIT)
        eventually(lambda: self.database.postmaster() not in (None, old) and self._answers())

    def sql(self, query, *values):
        with psycopg.connect(host=self._socket_dir, user="pullsmith") as connection:
            cursor = connection.execute(query, values)
            return cursor.fetchall() if cursor.description else []

    def command(self, *arguments):
        return self.hosts[0].command(*arguments)

    def processes(self):
        return [process for host in self.hosts for process in host.processes()]

    def output(self):
        return "\n".join(f"--- {host.data_dir.name}\n{host.output()}" for host in self.hosts)

    def _start_postgres(self, cleanup):
        self.database = Server(with_database(self.folder / "database"))
        cleanup.callback(self.database.close)
        self.database.program = [sys.executable, "-P", "-c", _KEEP_POSTGRES_UP]
        keeper = self.database.launch()
        eventually(lambda: "ready" in self.database.output() or keeper.poll(), START_SECONDS)
        assert keeper.poll() is None, self.database.output()
        self._socket_dir = str(self.database.data_dir / "postgres")

    def _answers(self):
        with suppress(psycopg.OperationalError):
            return self.sql("SELECT 1")
        return False

    def _is_up(self, host):
        assert all(one.poll() is None for one in host.supervisors.values()), host.output()
        query = (
            "SELECT role FROM runs_heartbeat WHERE host = %s AND seen_at > now() - interval '4s'"
        )
        with suppress(psycopg.errors.UndefinedTable):
            return {role for (role,) in self.sql(query, host.id)} >= set(host.roles)
        return False
