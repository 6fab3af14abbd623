"""A backup is a .tar.gz of `manifest.json`, then `files/NAME`, then `tables/NAME`.

Tables are in the text format of COPY. Unlike pg_dump's output, that needs no program of the
server's version, and loads into an older PostgreSQL too.
"""

from datetime import datetime

from pydantic import BaseModel, Field

MANIFEST, FILES, TABLES = "manifest.json", "files/", "tables/"


class Manifest(BaseModel):
    format: int = Field(1, le=1)
    made_at: datetime
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    sealed_with: list[str]  # fingerprints, newest first
    encryption_keys: list[str] = []
    secret_key: str = ""
