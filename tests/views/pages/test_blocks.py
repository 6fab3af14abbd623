import pytest
from django.forms import CheckboxInput

from runs.actions.blocks import create_block
from runs.models import Block, Run
from workspaces.models import AuditEntry

SEARCH = {"searchProvider": "exa", "searchApiKey": "exa-typed-in"}


@pytest.fixture
def make_block(owner, keys):
    def make(**settings):
        settings = {"mode": "create_pr", "repo": "acme/shop", "task": "Fix it."} | settings
        return create_block(owner, {"name": "Fixer", "settings": settings})

    return make


@pytest.fixture
def send(client, home):
    """Opens a form, and sends what a browser would after these changes."""

    def send_form(path, **changes):
        form = client.get(f"{home}/{path}").context["form"]
        shown = {field.name: field.value() for field in form if is_sent(field)}
        return client.post(f"{home}/{path}", shown | changes)

    return send_form


def is_sent(field):
    is_unticked = isinstance(field.field.widget, CheckboxInput) and not field.value()
    return field.value() is not None and not is_unticked


def reloaded(block):
    return Block.objects.get(pk=block.pk)


def test_a_new_block_holds_only_what_was_chosen_for_its_mode(send, owner):
    chosen = {"mode": "plan", "task": "Plan <start.input>", "maxSteps": "9"}

    send("blocks/new", name="Planner", repo="acme/shop", prTitle="Another mode's", **chosen)

    block = Block.objects.get(workspace=owner.workspace)
    assert block.settings == chosen | {"owner": "acme", "repo": "shop", "maxSteps": 9}
    assert AuditEntry.objects.filter(action="block.created", target="Planner").exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"draft": False, "browser": False, "maxReflections": 0, "maxCostUsd": 1.5},
        {"env": {"A": "two\nlines"}, "networkHosts": ["a.example", "b.example"]},
        {"draft": "<start.draft>", "maxSteps": "<start.steps>", "network": "<start.network>"},
        {"mode": "<start.mode>", "owner": "acme", "repo": "<start.repo>", "pullNumber": 3},
        {"skills": ["Deleted"], "modelCredential": "Revoked", "requireApproval": ["a/b", "bash"]},
        {"mode": "review", "verifyCommand": "make test", "apiKey": "sk-typed-in"},
    ],
)
def test_saving_changes_nothing_that_was_not_touched(send, make_block, settings):
    block = make_block(**settings)

    reply = send(f"blocks/{block.pk}/edit", task="Changed.")

    assert reply.status_code == 302
    assert reloaded(block).settings == block.settings | {"task": "Changed."}
    assert reloaded(block).reveal() == block.reveal()


def test_another_mode_drops_the_settings_and_secrets_that_it_does_not_use(send, make_block):
    block = make_block(mode="local_dev", host="dev@box.example", password="typed-in")

    send(f"blocks/{block.pk}/edit", mode="plan")

    assert (set(reloaded(block).settings), reloaded(block).reveal()) == (
        {"mode", "owner", "repo", "task"},
        {},
    )


def test_no_page_shows_a_saved_secret(client, home, make_block):
    path = f"{home}/blocks/{make_block(apiKey='sk-typed-in', **SEARCH).pk}"

    for page in (f"{home}/blocks", path, f"{path}/edit", f"{path}/duplicate"):
        text = client.get(page).text
        assert "Fixer" in text
        assert "typed-in" not in text


@pytest.mark.parametrize(
    ("changes", "left"),
    [
        ({"searchApiKey": "another"}, {"searchApiKey": "another"}),
        ({"remove-searchApiKey": "on"}, {}),
        ({"searchProvider": "serper"}, {}),
        ({"searchProvider": "none"}, {}),
        ({"searchProvider": "serper", "searchApiKey": "own"}, {"searchApiKey": "own"}),
    ],
)
def test_a_search_key_is_replaced_removed_or_cleared_with_its_provider(
    send, make_block, changes, left
):
    block = make_block(**SEARCH)

    send(f"blocks/{block.pk}/edit", **changes)

    assert reloaded(block).reveal() == left


@pytest.mark.parametrize("change", [{"host": "other.example"}, {"port": ""}, {"username": "root"}])
def test_a_saved_password_does_not_follow_to_another_machine(send, make_block, change):
    block = make_block(mode="local_dev", host="dev@box.example:2222", password="typed-in")

    reply = send(f"blocks/{block.pk}/edit", **change)

    assert "Enter this again" in reply.context["form"].errors["password"][0]
    assert reloaded(block).settings == block.settings


def test_a_mistake_is_shown_at_its_field_and_the_rest_is_kept(send, make_block):
    make_block()

    taken = send("blocks/new", name="Fixer", task="A long text.")
    wrong = send("blocks/new", name="Other", maxSteps="many")

    assert "exists already" in taken.context["form"].errors["name"][0]
    assert "A long text." in taken.text
    assert list(wrong.context["form"].errors) == ["maxSteps"]


def test_a_duplicate_has_the_settings_but_not_the_secrets(send, make_block):
    block = make_block(githubToken="ghp_typed_in", draft=False)

    send(f"blocks/{block.pk}/duplicate")

    copy = Block.objects.get(workspace=block.workspace, name="Copy of Fixer")
    assert (copy.settings, copy.reveal()) == (block.settings, {})


def test_a_run_is_saved_as_a_block_without_its_own_conversation(send, owner, keys):
    run_path = send("runs/new", repo="acme/shop", task="Tidy up.", verifyCommand="make").url

    send(f"runs/{run_path.split('/')[-1]}/save-as-block")

    block = Block.objects.get(workspace=owner.workspace, name="Tidy up.")
    kept = {"owner": "acme", "repo": "shop", "task": "Tidy up.", "verifyCommand": "make"}
    assert block.settings == kept | {"mode": "create_pr"}


def test_a_block_asks_for_its_tags_and_for_what_it_lacks(client, home, make_block):
    block = make_block(repo="", task="<start.input> in <start.issue.title>, <b>")
    path = f"{home}/blocks/{block.pk}/start"
    given = {"nonce": "1", "start.input": "Fix", "start.issue.title": "the cart"}

    assert list(client.post(path, given).context["form"].errors) == ["repo"]
    first, again = (client.post(path, given | {"repo": "acme/shop"}) for _ in range(2))

    run = Run.objects.get(block=block)
    assert first.url == again.url == run.get_absolute_url()
    assert (run.settings.task, run.settings.repo) == ("Fix in the cart, <b>", "shop")


def test_a_block_that_cannot_start_names_the_setting(client, home, make_block):
    block = make_block(skills=["Deleted"])

    reply = client.post(f"{home}/blocks/{block.pk}/start")

    assert "Skills: There is no skill named Deleted." in reply.text


def test_deleting_a_block_keeps_its_runs(client, home, make_block):
    path = f"{home}/blocks/{make_block().pk}"
    run_path = client.post(f"{path}/start").url

    listing = client.post(f"{path}/delete", follow=True)

    assert "Fixer is deleted." in listing.text
    assert (client.get(path).status_code, client.get(run_path).status_code) == (404, 200)
