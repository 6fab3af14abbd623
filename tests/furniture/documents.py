from tests.support.team import unique
from workspaces.actions.documents import add_document


def furnish(rows):
    rows.document = add_document(rows.owner, {"name": unique("guide"), "text": "Test first."})
