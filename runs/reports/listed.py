"""A run as one of many in a list, with only the start of what can be long."""

from pydantic import Field

from runs.models import Run
from runs.reports.outputs import RunView, view_run

_LONGEST_DIFF = 10_000
_MOST_FILES = 100


class ListedRunView(RunView):
    is_abridged: bool = Field(description="Whether `diff` or `changedFiles` is cut in this list.")


def view_listed_run(run: Run) -> ListedRunView:
    view = view_run(run)
    diff, files = view.outputs.diff, view.outputs.changed_files
    view.outputs.diff, view.outputs.changed_files = diff[:_LONGEST_DIFF], files[:_MOST_FILES]
    is_abridged = len(diff) > _LONGEST_DIFF or len(files) > _MOST_FILES
    return ListedRunView(**dict(view), is_abridged=is_abridged)
