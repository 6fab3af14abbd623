"""Keeps a command on the other machine to the repository and a temporary folder."""

from collections.abc import Sequence

from pullsmith_runner.ssh.machine import Facts

_READ_ONLY_SYSTEM = (
    *("bwrap", "--unshare-user-try", "--unshare-pid", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--proc", "/proc"),
)

# Hidden as well, because sockets there (Docker's, the user's session bus) act outside any sandbox.
_SOCKET_FOLDERS = ("/run",)
_NAME_SERVICE = (
    "/run/systemd/resolve",
    "/run/resolvconf",
    "/run/NetworkManager",
    "/run/current-system",
)

_PROFILE = """(version 1) (allow default)
(deny file-write*) (deny appleevent-send lsopen) (deny signal) (allow signal (target same-sandbox))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny file-read-data (subpath (param "HOME")))
(allow file-read-data (subpath (param "ROOT")) (subpath (param "GIT")) (subpath (param "COMMON")))
(allow file-write* (subpath (param "ROOT")) (subpath (param "TEMPORARY")) (subpath "/dev"))
(deny file-write* (subpath (string-append (param "ROOT") "/.git")))"""


def confined(facts: Facts, temporary: str, command: Sequence[str]) -> list[str]:
    """git's own folder is read-only: a hook planted there would later run as the user."""
    if facts["confinement"] == "bwrap":
        return [*_bubblewrap(facts, temporary), *command]
    if facts["confinement"] == "sandbox-exec":
        return [*_sandbox_exec(facts, temporary), *command]
    return ["env", f"TMPDIR={temporary}", *command]


def confined_to_files(facts: Facts, temporary: str, command: Sequence[str]) -> list[str]:
    """For our own file script, in case a link changes between its check and its use.

    It runs nothing of the agent's, so it does with fewer mounts, each of which takes time.
    It also outlives its connection, to remove what it had written by then.
    """
    if facts["confinement"] == "bwrap":
        return [*_READ_ONLY_SYSTEM, *_repository_without_home(facts), *command]
    return confined(facts, temporary, command)


def _scratch_variables(temporary: str) -> dict[str, str]:
    """A home of its own, because many programs fail if they cannot read or write theirs."""
    return {"TMPDIR": temporary, "HOME": f"{temporary}/home"}


def _sandbox_exec(facts: Facts, temporary: str) -> list[str]:
    git, common = facts["git_dirs"]
    paths = {"HOME": facts["home"], "ROOT": facts["root"], "GIT": git, "COMMON": common}
    parameters = [f"-D{name}={path}" for name, path in {**paths, "TEMPORARY": temporary}.items()]
    variables = [f"{name}={value}" for name, value in _scratch_variables(temporary).items()]
    return ["sandbox-exec", *parameters, "-p", _PROFILE, "env", *variables]


def _bubblewrap(facts: Facts, temporary: str) -> list[str]:
    words = [*_READ_ONLY_SYSTEM, "--unshare-ipc", "--die-with-parent", "--new-session"]
    words += ["--dev", "/dev", "--ro-bind", "/proc/sys", "/proc/sys", "--bind", temporary, "/tmp"]
    for folder in _SOCKET_FOLDERS:
        words += ["--tmpfs", folder]
    for folder in _NAME_SERVICE:
        words += ["--ro-bind-try", folder, folder]
    for name, value in _scratch_variables("/tmp").items():
        words += ["--setenv", name, value]
    # Read-only, or a write to the hidden home would seem to work and be lost.
    return [*words, *_repository_without_home(facts), "--remount-ro", facts["home"]]


def _repository_without_home(facts: Facts) -> list[str]:
    root = facts["root"]
    words = ["--tmpfs", facts["home"], "--bind", root, root]
    for folder in dict.fromkeys([*facts["git_dirs"], f"{root}/.git"]):
        words += ["--ro-bind", folder, folder]
    return words
