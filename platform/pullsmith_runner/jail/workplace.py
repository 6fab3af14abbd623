"""The workplace of every mode but Local Dev: Pi and its tools in a jail, on a fresh checkout."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn

from pullsmith_runner import tree_mark
from pullsmith_runner.agent import attachments
from pullsmith_runner.agent.reading import Reader
from pullsmith_runner.agent.rpc import Pi, command_line
from pullsmith_runner.commands import Outcome
from pullsmith_runner.failures import Failed
from pullsmith_runner.guidelines.reading import Files, guidelines_from, no_guidelines
from pullsmith_runner.jail import layout, resources, skills, trust
from pullsmith_runner.jail.bubblewrap import Result, Sink
from pullsmith_runner.jail.lfs import note_missing_git_lfs
from pullsmith_runner.jail.loopback import Loopback
from pullsmith_runner.jail.network import JailNetwork
from pullsmith_runner.jail.proof import Prover
from pullsmith_runner.jail.scripts import (
    GIT_SECONDS,
    SCRIPT_VARIABLES,
    Standby,
    checkout_arguments,
    run_script,
)
from pullsmith_runner.jail.setup.folders import Folders
from pullsmith_runner.jail.setup.installer import Installer
from pullsmith_runner.jail.submodules import MissingSubmodules
from pullsmith_runner.jail.verify import Verifier
from pullsmith_runner.journal import Journal
from pullsmith_runner.net.gateway import Gateway
from pullsmith_runner.net.listeners import Listener
from pullsmith_runner.net.relay import relay
from pullsmith_runner.services.installation import Services
from pullsmith_runner.tasks import all_of
from pullsmith_runner.toolchains.store import Store
from pullsmith_runner.toolchains.toolbox import Toolbox
from pullsmith_runner.workplace import LocalTool, Scope
from pullsmith_wire.guidelines.handout import Guidelines
from pullsmith_wire.protocol import (
    CHECKOUT,
    KEEP_SCREENSHOT,
    MAX_DECISIONS_BYTES,
    MAX_PATCH_BYTES,
    Checkout,
    Job,
    Proof,
    Report,
    RoundReport,
)

_DOWNLOAD = layout.PRIVATE / "download"


async def start_jailed_pi(loopback: Loopback, mounts: Sequence[str] = ()) -> Pi:
    await loopback.open()
    return await Pi.start(partial(spawn_pi, loopback, mounts, f"{layout.JAIL_PI}/compile-cache"))


async def spawn_pi(
    loopback: Loopback, mounts: Sequence[str], compile_cache: str, **streams: Any
) -> asyncio.subprocess.Process:
    pi = command_line(
        layout.JAIL_PI, layout.JAIL_SUPPORT, "--import", f"{layout.JAIL_SUPPORT}/ports.mjs"
    )
    # Transpiling would be a third of Pi's start. Its loader uses no cache that it cannot write to.
    copy = f"cp -r --preserve=timestamps {compile_cache}/{layout.TRANSPILED} /tmp 2>/dev/null"
    command = ["/bin/bash", "-c", f'{copy}; cd "$REPO" && exec "$@"', "pi", *pi]
    command += ["-e", f"{layout.JAIL_SUPPORT}/local.mjs"]
    mounts = [*layout.agents_tmp_at("/tmp"), *mounts]
    variables = {
        "PI_CODING_AGENT_DIR": layout.JAIL_PI_SETTINGS,
        "NODE_COMPILE_CACHE": compile_cache,
    }
    options = loopback.options(mounts)
    return await loopback.jail.spawn(command, variables=variables, **options, **streams)


def _brings_guidelines(job: Job) -> bool:
    """Those of a review or a round come from the base branch."""
    return "reading" in job or bool(job.get("is_round"))


class JailWorkplace:
    model_url = layout.MODEL_URL
    edits_in_place = False

    def __init__(self, loopback: Loopback, gateway: Gateway, journal: Journal) -> None:
        self._jail, self._gateway, self._journal = loopback.jail, gateway, journal
        self._network = JailNetwork(gateway, journal)
        self._store = Store(self._jail.settings["store"], journal.write)
        self._toolbox = Toolbox(self._store, self._jail)
        self._loopback = loopback
        self._services = Services(self._store, self._loopback, journal)
        self._missing = MissingSubmodules(journal)
        self._prover = Prover(self._jail, journal)
        self._standby = Standby(self._jail)
        self._installer: Installer | None = None
        self._uploading: asyncio.Task[None] | None = None
        self._decisions = ""  # of an earlier runner's round, in base64

    @property
    def variables(self) -> Mapping[str, str]:
        return self._jail.variables

    async def start_pi(self) -> Pi:
        if (layout.BASE / "HEAD").exists() and not tree_mark.is_set():  # it has hibernated
            await run_script(self._jail, "empty", "/agent-tmp")
        owner = self._jail.settings["uid"]
        for name, capacity in (("model", 4), ("git", 16)):
            listener = Listener(partial(relay, self._gateway, f"/{name}"), capacity=capacity)
            await listener.open(layout.SUPPORT / f"{name}.sock", owner)
        await self._network.listen(owner)
        return await self._start_pi([*skills.mount_empty(), *attachments.mount()])

    def tools(self, job: Job) -> Mapping[str, LocalTool]:
        if "reading" not in job:
            return {KEEP_SCREENSHOT: self._keep_screenshot}
        reader = Reader(self._jail, job["checkout"]["sha"], job["reading"])
        return {name: partial(reader.call, name) for name in reader.tools}

    async def prepare(self, job: Job) -> Guidelines:
        self._network.apply(job["network"])
        self._jail.set_variables(trust.keeping_options(layout.environment(), job["env"]))
        is_new = not tree_mark.is_set()
        found = Files(partial(self._jail.run, variables=SCRIPT_VARIABLES), CHECKOUT)
        await all_of(
            *([self._begin_tree(job, found)] if is_new else []),
            self._provide_programs(job),
            self._services.start(job.get("services", [])),
        )
        if job.get("has_skill_files"):
            await skills.install(self._gateway)
        if "setup" in job:
            self._installer = Installer(self._gateway, self._journal, job["setup"])
        if is_new:
            await self._fill_tree(job)
        self._verifier = Verifier(
            self._jail,
            self._journal,
            job["checkout"],
            self._installer,
            self._missing,
            self._services,
        )
        missing = f"{self._missing.section()}\n{note_missing_git_lfs(self._journal)}".strip()
        guidelines = await self._read_guidelines(job, found)
        setup = self._installer.section() if self._installer else ""
        services = await self._services.section()
        sections = [self._toolbox.section(), services, setup, missing, guidelines["text"]]
        return guidelines | {"text": "\n\n".join(filter(None, sections)).strip()}

    async def keepsakes(self, job: Job) -> dict[str, Any]:
        if not job.get("is_round"):
            return {}
        result = await run_script(self._jail, "decisions", "print", str(MAX_DECISIONS_BYTES + 1))
        return {"decisions": result.text}

    def take_keepsakes(self, keepsakes: dict[str, Any]) -> None:
        self._decisions = keepsakes.get("decisions", "")

    async def verify(self, command: str, patch: Path | None) -> Outcome:
        return await self._verifier.verify(command, patch)

    async def prove(self, command: str, patch: Path, seconds: float) -> Proof | None:
        return await self._prover.prove(self._verifier, command, patch, seconds)

    async def undelivered(self, output: str) -> list[str]:
        return await self._verifier.undelivered(output)

    async def snapshot(self, job: Job, scope: Scope, most_bytes: int, sink: Sink) -> Result:
        checkout = job["checkout"]
        return await run_script(
            self._jail,
            "snapshot",
            *(scope, checkout["sha"], str(most_bytes), checkout.get("work_base", checkout["sha"])),
            *(checkout["branch"], checkout.get("base_branch", "")),
            sink=sink,
            limit=MAX_PATCH_BYTES,
            writable_base=True,
            seconds=GIT_SECONDS,
        )

    async def conclude(self, job: Job, report: Report) -> None:
        if self._uploading:
            await self._uploading
        if self._installer:
            self._installer.discard_archives()  # or they would hibernate with the sandbox
        if job.get("is_round"):
            report["round"] = await self._report_round(job["checkout"])

    async def guard(self) -> NoReturn:
        await self._prover.guard()

    def check(self) -> None:
        resources.check(self._jail)

    async def kill_all(self) -> None:
        await self._kill_programs()
        resources.release_room()

    async def leave(self) -> None:
        """The platform destroys the sandbox, or lets it hibernate."""

    async def _start_pi(self, mounts: Sequence[str]) -> Pi:
        pi = await start_jailed_pi(self._loopback, mounts)
        if not tree_mark.is_set():  # making its jail would be half of a small checkout's time
            await self._standby.get_ready()
        return pi

    async def _provide_programs(self, job: Job) -> None:
        await self._toolbox.install(job.get("toolchains", []))

    async def _let_pi_take_its_ports(self) -> None:
        """Or the setup would serve them, and they would close when it ends."""
        await self._loopback.wait_for_listener(layout.MODEL_PORT)

    async def _kill_programs(self) -> None:
        self._services.servers.stop_reporting()
        await self._jail.kill_all()

    async def _keep_screenshot(self, screenshot: dict[str, Any]) -> dict[str, Any]:
        upload = {**screenshot, "call": uuid.uuid4().hex}
        return dict(await self._gateway.call("PUT", "/screenshot", upload))

    async def _begin_tree(self, job: Job, found: Files) -> None:
        will_be_filled = "setup" in job or job.get("starts_from_patch") or "resumption" in job
        if will_be_filled or _brings_guidelines(job):
            await self._check_out(None if "reading" in job else job["checkout"])
        else:
            await found.search_new_checkout(partial(self._check_out, job["checkout"]))

    async def _fill_tree(self, job: Job) -> None:
        """Add to a new checkout what the setup makes, and what the agent has done so far."""
        if self._installer:
            folders = Folders(self._services.servers, partial(self._start_over, job["checkout"]))
            await self._let_pi_take_its_ports()
            sha = job["checkout"]["sha"]
            await self._installer.install(folders, sha, will_verify="verify" in job)
            self._uploading = asyncio.create_task(self._installer.upload())
        if job.get("starts_from_patch"):
            await self._apply_earlier_patch()
        if self._decisions:
            await run_script(self._jail, "decisions", "write", self._decisions)

    async def _start_over(self, checkout: Checkout) -> None:
        await run_script(self._jail, "cache", "clear", seconds=GIT_SECONDS)
        await self._check_out(checkout)

    async def _check_out(
        self, checkout: Checkout | None, then: Sequence[str] = (), **bounds: Any
    ) -> Result:
        """With no checkout asked for, only the git objects are put in place.

        `then` is a command to run afterwards. If there is output, the checkout has succeeded.
        """
        arguments = [*checkout_arguments(checkout), *then] if checkout else []
        script = "checkout-and-run" if then else "checkout"
        async with self._downloaded("/source") as source:
            result = await self._standby.run(
                script, *arguments, stdin=source, seconds=GIT_SECONDS, **bounds
            )
        if result.status != 0 and not result.output:
            raise Failed("checkout_failed", f"The checkout in the sandbox failed: {result.errors}")
        self._missing.note(result)
        return result

    async def _read_guidelines(self, job: Job, found: Files) -> Guidelines:
        if _brings_guidelines(job):
            return job.get("guidelines") or no_guidelines()
        if not found.is_searched:
            await found.search()
        return await guidelines_from(self._gateway, found)

    async def _apply_earlier_patch(self) -> None:
        async with self._downloaded("/patch") as patch:
            result = await run_script(self._jail, "resume", stdin=patch, seconds=GIT_SECONDS)
        if result.status != 0:
            message = "The earlier run's patch no longer applies to the branch"
            raise Failed("patch_conflict", f"{message}: {result.errors}")
        self._missing.note(result)

    @asynccontextmanager
    async def _downloaded(self, path: str) -> AsyncIterator[IO[bytes]]:
        await self._gateway.download(path, _DOWNLOAD)
        with _DOWNLOAD.open("rb") as download:
            _DOWNLOAD.unlink()
            yield download

    async def _report_round(self, checkout: Checkout) -> RoundReport:
        await self._kill_programs()  # or the agent could still change what we read
        arguments = checkout["sha"], str(MAX_DECISIONS_BYTES + 1), checkout.get("base_branch", "")
        result = await run_script(self._jail, "round", *arguments)
        ref, commits, decisions = [*result.text.split("\n", 2), "", ""][:3]
        count = int(commits) if commits.isascii() and commits.isdigit() else -1
        return RoundReport(ref=ref, commits=count, decisions=decisions)
