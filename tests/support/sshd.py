"""Debian's real sshd on loopback, standing in for a user's own machine.

It runs unprivileged in namespaces of its own, with its own accounts, and can write only in its
scratch folder. So it is the same for root and for a normal user, and the real accounts and homes
play no part. Paths in that folder are the same inside and out.
"""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from pullsmith_demo.install import is_alive
from tests.support.server import scratch_dir
from tests.support.team import FILES, eventually, unique

PASSWORD = "open sesame 4 ssh"
# openssl passwd -5 -salt pullsmith PASSWORD
_HASH = "$5$pullsmith$qSf2ifGItjo37e0myY6olOPOn3rsA0XKDlC4CbAPvH6"
_UID = "1000"

_CONFIGURATION = """\
ListenAddress {host}
HostKey {folder}/host_key
PidFile none
UsePAM no
StrictModes no
PermitUserEnvironment yes
KbdInteractiveAuthentication no
MaxStartups 100
"""


def make_key(path, *options, passphrase=""):
    """Returns the private key. `options` are ssh-keygen's."""
    command = ["ssh-keygen", "-q", "-f", path, "-N", passphrase, *(options or ("-t", "ed25519"))]
    subprocess.run(command, check=True)
    return path.read_text()


class Sshd:
    """Has its address from the outset, and starts when the first account is added."""

    def __init__(self):
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        self.folder = scratch_dir()
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._stop()
        self._reservation.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def add_account(self, files=FILES, *, has_bubblewrap=True, shell="/bin/sh"):
        account = Account(self, unique("dev"))
        path = "/usr/bin:/bin" if has_bubblewrap else self._programs_without_bubblewrap()
        (account.home / ".ssh/environment").write_text(f"PATH={path}\nTMPDIR={account.temporary}\n")
        self._append("passwd", f"{account.name}:x:{_UID}:{_UID}::{account.home}:{shell}")
        self._append("shadow", f"{account.name}:{_HASH}:19000:0:::::")
        account.make_repo(files)
        if self._process is None:
            self._start()
        return account

    def change_host_key(self):
        self._stop()
        self._start()

    def drop_connections(self):
        """Kill sshd's process for each connection, but not the commands that it started."""
        [listener] = psutil.Process(self._process.pid).children()
        for process in listener.children(recursive=True):
            with suppress(psutil.Error):
                if process.name().startswith("sshd"):
                    process.kill()

    def processes(self, named=None):
        """Everything that was started on this machine, orphans too, apart from sshd."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process.environ().get("SSH_CONNECTION", "").endswith(f" {self.port}")
                if is_ours and named in (None, process.name()):
                    found.append(process)
        return [process for process in found if is_alive(process)]

    def log(self):
        return (self.folder / "log").read_text()

    def _start(self):
        for old in self.folder.glob("host_key*"):
            old.unlink()
        make_key(self.folder / "host_key")
        configuration = self.folder / "sshd_config"
        configuration.write_text(_CONFIGURATION.format(host=self.host, folder=self.folder))
        program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "Install openssh-server, or run bin/test."
        with (self.folder / "log").open("w") as log:
            command = [*self._namespaces(), program, "-D", "-e", "-f", configuration]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
        eventually(lambda: "Server listening" in self.log() or self._process.poll() is not None)
        assert self._process.poll() is None, self.log()

    def _stop(self):
        if self._process:
            everything = psutil.Process(self._process.pid).children(recursive=True)
            for process in (*everything, *self.processes()):
                with suppress(psutil.Error):
                    process.kill()
            self._process.wait()
            eventually(lambda: not any(map(is_alive, everything)))

    def _namespaces(self):
        words = ["bwrap", "--unshare-user", "--uid", _UID, "--gid", _UID, "--cap-drop", "ALL"]
        words += ["--die-with-parent", "--ro-bind", "/", "/", "--chdir", "/"]
        # bubblewrap covers parts of a new /proc, and no sandbox could then be made inside.
        words += ["--dev", "/dev", "--bind", "/proc", "/proc"]
        for hidden in ("/home", "/root", "/run", "/tmp", "/var/tmp"):
            words += ["--tmpfs", hidden]
        for name in ("passwd", "shadow"):
            words += ["--ro-bind", self.folder / name, f"/etc/{name}"]
        return [*words, "--bind", self.folder, self.folder]

    def _append(self, name, line):
        with (self.folder / name).open("a") as file:
            print(line, file=file)

    def _programs_without_bubblewrap(self):
        folder = self.folder / "bin"
        if not folder.exists():
            folder.mkdir()
            for program in Path("/usr/bin").iterdir():
                if program.name not in ("bwrap", "bash"):
                    (folder / program.name).symlink_to(program)
        return folder


class Account:
    """A user of that machine, with the password PASSWORD and a repository in their home."""

    def __init__(self, sshd, name):
        self.sshd, self.name, self.password = sshd, name, PASSWORD
        self.address = f"{name}@{sshd.host}"
        self.home, self.temporary = sshd.folder / name / "home", sshd.folder / name / "tmp"
        self.repo = self.home / "shop"
        for folder in (self.home / ".ssh", self.temporary, self.repo):
            folder.mkdir(parents=True)

    def settings(self, **changes):
        """For `team.run(..., **account.settings())`. None leaves a setting out."""
        usual = {"mode": "local_dev", "host": self.address, "password": self.password}
        settings = usual | {"repoPath": str(self.repo)} | changes
        return {name: value for name, value in settings.items() if value is not None}

    def add_key(self, *options, passphrase=""):
        """Authorize a new key, and return its private half."""
        path = self.home / ".ssh" / unique("id")
        private = make_key(path, *options, passphrase=passphrase)
        with (self.home / ".ssh/authorized_keys").open("a") as authorized:
            authorized.write(path.with_suffix(".pub").read_text())
        return private

    def make_repo(self, files):
        """With no files, it has no commit."""
        self.git("init", "-q", "-b", "main")
        for name, content in files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(content)
        if files:
            self.git("add", ".")
            self.git("commit", "-q", "-m", "First")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "GIT_OPTIONAL_LOCKS": "0"}
        return subprocess.check_output(command, cwd=self.repo, env=env, text=True)
