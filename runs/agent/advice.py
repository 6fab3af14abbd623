"""Signs that a model or its server cannot do the agent's work, and what to do about each."""

import re
from collections.abc import Iterable

OVERFLOW = re.compile(
    r"(prompt|input|request|message)s? (is |are )?too long"
    r"|context.(length|window|size)|maximum.*tokens|token count",
    re.I,
)

NEEDS_TOOLS = (
    "The agent needs a model that is trained to call tools, on a server that parses its calls: "
    "for llama.cpp, --jinja and a chat template with tools; for vLLM, --enable-auto-tool-choice "
    "and a --tool-call-parser; for Ollama, a model that lists the capability tools."
)
NEEDS_CONTEXT = (
    "Give the server a context of at least 32,768 tokens (for Ollama, with OLLAMA_CONTEXT_LENGTH), "
    "and enter that window under Custom models."
)

# How the common chat templates spell a call. NAME stands for any of the run's tools.
_SPELLINGS = (
    r"""["'](name|tool|tool_name|function|action)["']\s*:\s*["']NAME["']\s*[,}]""",
    r"""<(function|invoke|tool)(=|\s+name=)["']?NAME\b""",
    r"(<tool_call>|\[TOOL_CALLS\]|tool.sep.>|tool.call.begin.>|to=|call:)\s*(functions\.)?NAME\b",
    r"^(<\|\w+\|>|\[|print\()?(\w+\.)?NAME\(\s*(\w+\s*=|\{)",
    r"^<NAME>\s*<\w+>",
)
_ENDS_IN_A_CALL = re.compile(
    r"</(\w+:)?(tool_call|function|function_calls|invoke)>\Z|\A\{.*\}\Z", re.S
)


def is_a_written_call(answer: str, tools: Iterable[str], *, has_called: bool) -> bool:
    """Whether the answer is a tool call that the server passed on as text.

    A model that has made real calls may well quote one, so then the call must end the answer.
    """
    if has_called and not _ENDS_IN_A_CALL.search(answer):
        return False
    names = f"({'|'.join(map(re.escape, tools))})"
    return any(re.search(form.replace("NAME", names), answer, re.M) for form in _SPELLINGS)
