"""What the tests of conversations share."""

from pullsmith_demo.model import call
from runs.models import Attempt, Conversation
from tests.support.team import ACTIVE, eventually

CHAT = {"conversationId": "chat", "memoryType": "conversation"}


def write(path, content="x\n"):
    return call("write", path=path, content=content)


def go_on(run, task="Go on."):
    """The follow-up has the run's key, and so takes its replies from the same script."""
    return run.team.follow(run.team.post(f"{run.path}/continue", {"task": task}), run.script)


def tell(run, text):
    return run.team.api.post(f"{run.path}/messages", json={"text": text})


def conversation_path(team):
    return f"/conversations/{Conversation.objects.get(workspace=team.workspace).pk}"


def said_by_people(request):
    return "\n".join(text for role, text in request.messages if role == "user")


def last_result(run):
    return run.script.requests[-1].tool_results[-1].strip()


def question_of(run, unlike=None):
    def new_questions():
        assert run.refresh().status in ACTIVE, run
        return [question for question in run.questions if question != unlike]

    return eventually(new_questions)[0]


def answer(run, question, api=None, **body):
    return (api or run.team.api).post(f"{run.path}/questions/{question['id']}", json=body)


def folder_of(team, sandbox_id):
    return team.server.data_dir / "sandboxes" / str(sandbox_id)


def home_of(run):
    """The agent's home folder, as the host sees it, once the run has a sandbox."""
    attempt = eventually(Attempt.objects.filter(run_id=run.id).first)
    return folder_of(run.team, attempt.sandbox_id) / "workspace/home"


def until(name):
    """A shell command that waits for the test to make this file in the home folder."""
    return f"until test -e ~/{name}; do sleep 0.05; done"
