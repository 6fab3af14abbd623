"""Django's settings, from the environment and `.env`. Importing them writes nothing."""

# ruff: noqa: E402, F403

from pullsmith.install import home

home.load_env_file()

from pullsmith.settings.accounts import *
from pullsmith.settings.database import *
from pullsmith.settings.install import *
from pullsmith.settings.mail import *
from pullsmith.settings.operations import *
from pullsmith.settings.runs import *
from pullsmith.settings.site import *
