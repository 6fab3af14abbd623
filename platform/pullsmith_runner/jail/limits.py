"""Memory and process limits, which bubblewrap lacks: a cgroup if possible, else a watchdog."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pullsmith_runner.jail import layout
from pullsmith_wire.protocol import Limits

_CGROUPS = Path("/sys/fs/cgroup")
_RECORD = layout.PRIVATE / "cgroups"
_MB = 1024 * 1024
_EXITING = 0x4  # among a process's flags
# When the processors are short, pages and live events come before the agents' builds.
_NICENESS = 10
_CPU_WEIGHT = 10  # that niceness, in a cgroup of version 2
_ALL_SANDBOXES = "pullsmith-sandboxes"  # in version 1 they share a group
_CPU_SHARES = 256  # of that group: a quarter of what one program has


class Watchdog:
    """Counts what the jail uses whenever it is asked. A sudden spike can get ahead of it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits

    def wrap(self, command: Sequence[str]) -> list[str]:
        # A ceiling for fork bombs. Before Linux 5.14 it would count the user's other processes.
        release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        ceiling = f"ulimit -u {self.limits['processes'] * 2} 2>&-;" if release >= (5, 14) else ""
        return ["/bin/bash", "-c", f'ulimit -c 0; {ceiling} exec "$@"', "jail", *command]

    def confine(self, pid: int) -> None:
        with suppress(OSError):  # should the host itself run out, the agent goes first
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, _NICENESS)

    def exceeded(self, roots: Iterable[int]) -> str | None:
        """`memory`, `process` or None."""
        pids, most = descendants(roots), self.limits["memory_mb"] * 1024
        if _total(pids, "status", "Threads") > self.limits["processes"]:
            return "process"
        # The cheap figure counts shared pages once for each process, so it only raises suspicion.
        if _total(pids, "status", "VmRSS") > most and _own_memory(pids) > most:
            return "memory"
        return None

    def forget_excesses(self) -> None:
        """From now on, only a new one counts."""


class Cgroup(Watchdog):
    """The kernel enforces the limits, and is only asked whether it had to."""

    def __init__(self, limits: Limits, memory_parent: Path, pids_parent: Path) -> None:
        super().__init__(limits)
        name = f"pullsmith-{Path.cwd().name}"
        self._memory, self._pids = memory_parent / name, pids_parent / name
        self._groups = {self._memory, self._pids}
        # Niceness counts only within a session where the kernel groups by those, as most do.
        if (cpu_parent := _parent_for("cpu")) and cpu_parent != memory_parent:
            self._groups.add(_group_of_all(cpu_parent) / name)
        release(Path.cwd())
        _RECORD.write_text("\n".join(map(str, self._groups)))
        for group in self._groups:
            group.mkdir(exist_ok=True)
        if (weight := self._memory / "cpu.weight").exists():
            weight.write_text(str(_CPU_WEIGHT))
        self._is_v2 = (self._memory / "memory.max").exists()
        memory_limit = "memory.max" if self._is_v2 else "memory.limit_in_bytes"
        (self._memory / memory_limit).write_text(str(limits["memory_mb"] * _MB))
        (self._pids / "pids.max").write_text(str(limits["processes"]))
        self._forgotten = {"memory": 0, "process": 0}

    def confine(self, pid: int) -> None:
        super().confine(pid)
        for group in self._groups:
            (group / "cgroup.procs").write_text(str(pid))

    def exceeded(self, roots: Iterable[int]) -> str | None:
        counts = self._excesses()
        return next((what for what in counts if counts[what] > self._forgotten[what]), None)

    def forget_excesses(self) -> None:
        self._forgotten = self._excesses()

    def _excesses(self) -> dict[str, int]:
        memory_events = "memory.events" if self._is_v2 else "memory.oom_control"
        return {
            "memory": _figure(self._memory / memory_events, "oom_kill"),
            "process": _figure(self._pids / "pids.events", "max"),
        }


def choose(limits: Limits) -> Watchdog:
    memory, pids = _parent_for("memory"), _parent_for("pids")
    if memory and pids:
        with suppress(OSError):
            return Cgroup(limits, memory, pids)
    return Watchdog(limits)


def describe() -> str:
    if _parent_for("memory") and _parent_for("pids"):
        return "a cgroup"
    return "a watchdog, because this user may not create cgroups"


def release(sandbox: Path) -> bool:
    """Remove a sandbox's cgroups. Returns False while a process is still in one."""
    record = sandbox / _RECORD
    for group in map(Path, record.read_text().splitlines() if record.exists() else []):
        try:
            group.rmdir()
        except FileNotFoundError:
            continue
        except OSError:
            return False
    return True


def descendants(roots: Iterable[int]) -> list[int]:
    found = list(roots)
    for pid in found:
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                found += map(int, (thread / "children").read_text().split())
    return found


def is_alive(pid: int) -> bool:
    """One that the kernel is taking apart can do nothing more, though that may take a while."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        return not int(fields[6]) & _EXITING
    except (OSError, IndexError):
        return False


def _parent_for(controller: str) -> Path | None:
    """Where this process may create a cgroup with that controller."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            if controller in controllers.split(","):
                parent = _CGROUPS / controllers / own.lstrip("/")
                return parent if os.access(parent, os.W_OK) else None
            if not controllers and own != "/":
                # In version 2 a group that has processes cannot have children, so use a sibling.
                parent = (_CGROUPS / own.lstrip("/")).parent
                offered = (parent / "cgroup.subtree_control").read_text().split()
                if controller in offered and os.access(parent / "cgroup.procs", os.W_OK):
                    return parent
    return None


def _group_of_all(cpu_parent: Path) -> Path:
    group = cpu_parent / _ALL_SANDBOXES
    group.mkdir(exist_ok=True)
    with suppress(OSError):  # a kernel without shares must still enforce the other limits
        (group / "cpu.shares").write_text(str(_CPU_SHARES))
    return group


def _own_memory(pids: Sequence[int]) -> int:
    """In a pod even root may not read the exact figure, so pages from files are left out there."""
    return _total(pids, "smaps_rollup", "Pss") or _total(pids, "status", "RssAnon")


def _total(pids: Iterable[int], file: str, name: str) -> int:
    return sum(_figure(Path(f"/proc/{pid}/{file}"), name) for pid in pids)


def _figure(file: Path, name: str) -> int:
    try:
        found = re.search(rf"^{name}:?\s+(\d+)", file.read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0
