"""What lists of runs are filtered by. A query must use an index's very expression to be fast."""

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVector
from django.db.models import F, Func, Index, Q, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Lower

# Without punctuation, or PostgreSQL would take `src/app.py` for a single word.
_PLAIN_TITLE = Func(
    F("title"),
    *map(Value, ("[[:punct:]]", " ", "g")),
    function="regexp_replace",
    output_field=TextField(),
)
TITLE_WORDS = SearchVector(_PLAIN_TITLE, config="simple")
REPO = Lower(KT("settings__repo"))
IS_AUTOMATIC = ~Q(origin__label="")

SEARCH_INDEXES = [
    Index(fields=["workspace", "status", "-created_at"], name="runs_by_status"),
    Index(fields=["workspace", "mode", "-created_at"], name="runs_by_mode"),
    Index(fields=["workspace", "-finished_at"], name="runs_by_finish"),
    Index(fields=["workspace", "-created_at"], condition=IS_AUTOMATIC, name="automatic_runs"),
    Index(F("workspace"), REPO, F("created_at").desc(), name="runs_by_repo"),
    GinIndex(TITLE_WORDS, name="runs_by_title"),
]
