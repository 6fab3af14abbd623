from contextlib import closing

import pytest

from tests.upgrade.install import Install
from tests.upgrade.release import FOLDERS


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def release_folder(request):
    return request.param


@pytest.fixture(scope="module", params=["in place", "from a backup"])
def upgraded(request, release_folder, django_db_setup):
    """An install with the release's data, which has not been started."""
    with closing(Install(release_folder)) as install:
        if request.param == "in place":
            install.take_over_in_place()
        else:
            install.restore_the_backup()
        yield install
        print(install.server.output())
