"""What each `network` setting lets the agent reach."""

from django.conf import settings as django_settings

from pullsmith_wire.protocol import Network
from runs.models.settings import Settings

REGISTRIES = (
    *("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org"),
    *("jsr.io", "npm.jsr.io", "bun.sh", "deno.land", "dl.deno.land"),
    *("pypi.org", "files.pythonhosted.org", "www.python.org", "astral.sh", "releases.astral.sh"),
    *("conda.anaconda.org", "repo.anaconda.com"),
    *("index.crates.io", "static.crates.io", "static.rust-lang.org", "sh.rustup.rs"),
    *("proxy.golang.org", "sum.golang.org", "go.dev", "dl.google.com"),
    *("repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "services.gradle.org"),
    *("rubygems.org", "index.rubygems.org", "repo.packagist.org", "api.nuget.org"),
    *("repo.hex.pm", "builds.hex.pm", "pub.dev", "deb.debian.org"),
    # Not github.com itself, which also takes pushes to anybody's repository.
    *("codeload.github.com", "raw.githubusercontent.com"),
    *("objects.githubusercontent.com", "release-assets.githubusercontent.com"),
)

CLOSED = Network(any_public_host=False, hosts=[], exceptions=[])


def policy_for(settings: Settings) -> Network:
    if settings.network == "none" and not settings.network_hosts:
        return CLOSED
    registries = REGISTRIES if settings.network == "registries" else ()
    return Network(
        any_public_host=settings.network == "public",
        hosts=[*registries, *settings.network_hosts],
        exceptions=list(django_settings.SANDBOX_ALLOW_HOSTS),
    )
