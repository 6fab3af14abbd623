"""Uploading documents, and finding passages in them."""

import io
import json

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from runs.agent.tools.workspace.documents import SearchDocuments
from tests.api.client import Api, problems
from tests.support.team import make_owner
from tests.workspaces.samples import audited
from workspaces.documents.reading import LARGEST_FILE, LONGEST_PASSAGE, passages_of

GUIDE = "# Releases\n\nWe release on Tuesdays, after the café opens.\n"


@pytest.fixture
def api(owner):
    return Api(owner)


def upload(api, content, name="guide.md", query=""):
    return api.post(f"/documents?name={name}{query}", content)


def found(api, query):
    text = SearchDocuments(query=query).search(api.workspace)
    return [] if text == "No document matches." else json.loads(text)["result"]


def named(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})


def pdf(*pages, password=None):
    writer, file = PdfWriter(), io.BytesIO()
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, drawing = writer.add_blank_page(600, 800), DecodedStreamObject()
        drawing.set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.update(named(Resources=named(Font=named(F=font))))
        page.replace_contents(drawing)
    if password:
        writer.encrypt(password, algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_text_is_read_however_it_was_saved(api, encoding):
    upload(api, GUIDE.replace("\n", "\r\n").encode(encoding))

    assert found(api, "café") == [{"document": "guide.md", "text": GUIDE.strip()}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zwrot jest możliwy w ciągu trzydziestu dni, jeśli towar nie był używany.", "cp1250"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy.", "cp1250"),
        ("Выпуск по вторникам", "cp1251"),
        ("Sürümler salı günleri yayımlanır, değişiklikler önce sınanır.", "cp1254"),  # noqa: RUF001
        ("毎週火曜日に公開します。", "shift_jis"),
        ("我们每周二发布新版本。", "gb18030"),
        ("It’s “ready” — for 5 €.", "cp1252"),  # noqa: RUF001
    ],
)
def test_text_in_an_older_encoding_keeps_its_letters(text, encoding):
    assert [passage.text for passage in passages_of(text.encode(encoding))] == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    passages = passages_of(("Plain words. " * 30_000 + GUIDE).encode(encoding))

    assert passages[-1].text.endswith("after the café opens.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_saved_log_loses_its_colours(encoding):
    [passage] = passages_of("\x1b[31mFAILED\x1b[0m test_cart".encode(encoding))

    assert passage.text == "FAILED test_cart"


def test_a_word_is_found_whatever_its_case_accents_and_neighbours(api):
    text = "Ação “refunds”—weekly\u00a0day Выпуск src/cart.py \x1b[32mgreen\x1b[0m 毎週火曜日に公開"
    upload(api, text.encode())

    queries = ["AÇA\u0303O", "acao", "refund", "weekly", "выпуск", "cart", "green", "火曜日"]
    assert [query for query in queries if not found(api, query)] == []


def test_a_passage_of_a_pdf_names_its_page(api):
    upload(api, pdf("Welcome.", "Refunds take a week."), "terms.pdf")

    passage = {"document": "terms.pdf", "page": 2, "text": "Refunds take a week."}
    assert found(api, "How long does a refund take?") == [passage]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b" \n", "is empty"),
        (lambda: pdf(""), "text recognition"),
        (lambda: pdf("Secret", password="open"), "has a password"),
        (lambda: pdf("Whole")[:200], "damaged or incomplete"),
        (lambda: b"PK\x03\x04 a Word file", "Only text, Markdown and PDF"),
        (lambda: bytes(range(256)), "not a text file"),
        (lambda: b"x" * (LARGEST_FILE + 1), "20 MB at most"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_replaces_nothing(api, content, cause):
    upload(api, GUIDE.encode())

    assert cause in problems(upload(api, content(), query="&replace=true"))["file"]
    assert len(found(api, "release")) == 1


def test_a_document_is_replaced_only_on_request_and_can_be_deleted(api):
    upload(api, GUIDE.encode())

    assert "exists already" in upload(api, b"We release on Fridays.").json()["message"]
    new = upload(api, b"We release on Fridays.", query="&replace=true").json()
    assert [passage["text"] for passage in found(api, "release")] == ["We release on Fridays."]
    assert api.get("/documents").json()["items"] == [new]
    assert api.delete(f"/documents/{new['id']}").status_code == 204
    assert (found(api, "release"), audited(api.workspace)[0]) == ([], "document.deleted")


def test_passages_with_every_word_come_first_and_other_workspaces_never(api):
    upload(api, b"Release, release, release.", "some.md")
    upload(api, b"A hotfix is released at once.", "all.md")
    upload(Api(make_owner()), b"Our hotfix release.", "theirs.md")

    assert [one["document"] for one in found(api, "release hotfix")] == ["all.md", "some.md"]
    for odd in ("the", "_", "a:* & !(b", "o'clock \\"):
        assert found(api, odd) == []


def test_a_long_text_is_divided_between_sentences_and_loses_nothing():
    text = " ".join(f"This is sentence {number}." for number in range(500))

    passages = [passage.text for passage in passages_of(text.encode())]

    assert " ".join(passages) == text
    assert all(len(passage) <= LONGEST_PASSAGE and passage.endswith(".") for passage in passages)


def test_a_file_larger_than_other_requests_may_be_gets_through_the_server(team):
    writer, file = PdfWriter(io.BytesIO(pdf("Refunds take a week."))), io.BytesIO()
    writer.add_attachment("photo", bytes(5_000_000))
    writer.write(file)

    reply = team.api.post("/documents", params={"name": "terms.pdf"}, content=file.getvalue())

    assert (reply.status_code, reply.json()["characters"]) == (201, 20)
