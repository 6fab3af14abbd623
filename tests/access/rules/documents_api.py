from tests.access.rule import API, MEMBER, VIEWER, Rule

RULES = {
    ("GET", f"{API}/documents"): Rule(VIEWER),
    ("POST", f"{API}/documents"): Rule(MEMBER, send={"name": "new.md", "text": "On Tuesdays."}),
    ("DELETE", f"{API}/documents/<id>"): Rule(MEMBER, "document"),
}
