"""The agent's instructions, ordered from stable to changing so that providers can cache them."""

from pathlib import Path
from string import Template

_TEXTS = Path(__file__).with_name("prompts")


def render(name: str, folder: Path = _TEXTS, /, **values: object) -> str:
    """Fails on a missing value. A value is never itself searched for placeholders."""
    return Template((folder / f"{name}.md").read_text()).substitute(values).strip()


def join(*sections: str) -> str:
    return "\n\n".join(section for section in sections if section)


def quoted(tag: str, text: str) -> str:
    """Delimit text that others wrote, in a way that it cannot close."""
    text = text.strip().replace(f"</{tag}", f"<\\/{tag}")
    return f"<{tag}>\n{text}\n</{tag}>" if text else ""


def task_message(task: str) -> str:
    # Pi takes a message that starts with "/" for a command, so the user's text never comes first.
    return f"Task:\n\n{task}"
