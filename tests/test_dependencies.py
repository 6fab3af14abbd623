"""A package that only happens to be installed may vanish with another's next release."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

PROJECT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((PROJECT / "pyproject.toml").read_text())
PACKAGES = [
    PROJECT / path for path in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
]


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def declared_for(package):
    """Only the demo may lean on the extra `demo`."""
    project = PYPROJECT["project"]
    extras = [
        requirement
        for extra, requirements in project["optional-dependencies"].items()
        if (extra == "demo") == (package.name == "pullsmith_demo")
        for requirement in requirements
    ]
    return set(map(name_of, project["dependencies"] + extras))


def test_every_package_that_the_source_imports_is_declared():
    providers = packages_distributions()
    given = sys.stdlib_module_names | {package.name for package in PACKAGES}

    undeclared = {
        module: str(path.relative_to(PROJECT))
        for package in PACKAGES
        for declared in [declared_for(package)]
        for path in package.rglob("*.py")
        for module in set(imports_in(path)) - given
        if declared.isdisjoint(map(name_of, providers.get(module, [])))
    }

    assert undeclared == {}


def test_without_its_extra_the_demo_says_what_to_install():
    script = "import sys, pullsmith.cli; sys.modules['psutil'] = None; pullsmith.cli.main(['demo'])"

    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert done.returncode == 1
    assert "psutil is missing. Install pullsmith[demo]" in done.stderr
    assert "Traceback" not in done.stderr
