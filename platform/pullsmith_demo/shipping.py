"""The demo's open pull request, which has a defect, and what the scripted model does about it."""

from pullsmith_demo.model import call, calls, say

BRANCH = "free-shipping"
TITLE = "Ship large orders for free"
PATH = "src/shipping.js"

CODE = """\
import { total } from "./cart.js";

/** Orders of $50 or more ship for free. */
export function shipping(items, discountPercent = 0) {
  return total(items, discountPercent) >= 50 ? 0 : 495;
}
"""

FINDING = {
    "path": PATH,
    "line": 5,
    "severity": "high",
    "body": "`total` returns cents, so every order of 50 cents or more ships for free. "
    "Compare it with `5000`.",
}

REVIEW = [
    calls(
        call("read", path=PATH),
        call("read", path="src/cart.js"),
        text="The threshold depends on the unit that `total` returns, so I'll read both files.",
    ),
    call(
        "submit_review", body="The threshold is in dollars, the total in cents.", comments=[FINDING]
    ),
    say("I submitted a review with one finding."),
]

OTHER_REVIEW = [
    call("submit_review", body="The demo's script has findings only for #1.", comments=[]),
    say("I submitted a review with no findings."),
]

FIX = [
    calls(
        call("edit", path=PATH, edits=[{"oldText": ">= 50 ?", "newText": ">= 5000 ?"}]),
        text="The review is right: the total is in cents.",
    ),
    call("describe_change", title="Give the threshold in cents", body="As the review asked."),
    say("Shipping is now free from 5,000 cents, which is $50."),
]
