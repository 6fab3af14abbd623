from tests.support.team import unique
from workspaces.actions.invitations import invite
from workspaces.models import User


def furnish(rows):
    rows.invitation = invite(rows.owner, {"email": f"{unique('guest')}@example.com"}).invitation
    rows.newcomer = User.objects.create_user(f"{unique('newcomer')}@example.com")
