from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from workspaces.models.workspace import Owned

LANGUAGE = "english"  # for stems and stop words; other languages match word for word


class Document(Owned):
    """An uploaded file that agents can search. Only its text is kept, as passages."""

    name = models.CharField(max_length=200)
    characters = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name"], name="one_document_per_name")
        ]

    def __str__(self) -> str:
        return self.name


class Passage(models.Model):
    document = models.ForeignKey(Document, on_delete=models.CASCADE, related_name="passages")
    page = models.PositiveIntegerField(null=True)  # of a PDF
    text = models.TextField()
    words = SearchVectorField()

    class Meta:
        indexes = [GinIndex(fields=["words"], name="passage_words")]

    def __str__(self) -> str:
        return self.text[:200]
