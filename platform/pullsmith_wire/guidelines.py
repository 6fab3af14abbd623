"""A repository's own instructions for agents."""

from collections.abc import Mapping

FILES = (
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"),
    *(".github/copilot-instructions.md", ".cursorrules", ".windsurfrules"),
)
LIMIT = 32_000  # characters, for all of them together
MOST_BYTES = 4 * LIMIT  # that need to be read of each


def section(texts: Mapping[str, str]) -> str:
    """The last part of the instructions: the agent edits these files, and a change ends caching."""
    parts, seen, room = [], {""}, LIMIT
    for name in FILES:
        text = texts.get(name, "").strip()
        # One is often a copy of another, or a link to it.
        if text not in seen and text not in FILES and room > 0:
            seen.add(text)
            cut = f"\n[… Cut. Read {name} for the rest.]" if len(text) > room else ""
            parts.append(f"## {name}\n\n{text[:room]}{cut}")
            room -= len(text)
    return "\n\n".join(["# The repository's guidelines", *parts]) if parts else ""
