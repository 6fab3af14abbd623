"""The words by which a text is found.

PostgreSQL's own reading depends on the database's locale. In the C locale it ignores no case but
ASCII's, and takes a curly quote for a letter.
"""

import re
import unicodedata

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, searched by character
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def words_of(text: str) -> list[str]:
    """Without case, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    bare = (letter for letter in letters if not unicodedata.category(letter).startswith("M"))
    return _WORD.findall("".join(bare))
