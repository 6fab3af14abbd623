"""The files that tell CI what to run. A pushed change to one runs with CI's secrets."""

import re

_CI_FILE = re.compile(
    r"""\.github$ | \.github/(workflows|actions)(/|$) | (.*/)?action\.ya?ml$
    | \.(circleci|buildkite|woodpecker|semaphore|teamcity|tekton)/
    | (.*/)?(Jenkinsfile[^/]*|azure-pipelines[^/]*\.ya?ml|cloudbuild\.ya?ml|buildspec\.ya?ml)$
    | \.?(gitlab-ci|travis|drone|woodpecker|cirrus|appveyor|bitrise)\.ya?ml$""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_ci_file(path: str) -> bool:
    return _CI_FILE.match(path) is not None
