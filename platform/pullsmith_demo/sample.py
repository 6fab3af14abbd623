"""The demo's repository, and what the scripted model does to it.

It is JavaScript because Node comes with Pi, and so is in every sandbox.
"""

from pullsmith_demo.model import call, calls, say
from pullsmith_demo.model.replies import Reply

TASK = """Reject a discount that is not between 0 and 100 percent

A 150% coupon makes the cart's total negative. Throw a RangeError instead, and add a test."""

CART = """\
/** Prices are in cents, so that sums are exact. */
export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}

export function total(items, discountPercent = 0) {
  const discount = Math.round((subtotal(items) * discountPercent) / 100);
  return subtotal(items) - discount;
}
"""

TESTS = """\
import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

const items = [{ price: 1250, quantity: 2 }];

test("adds up the items", () => {
  assert.equal(total(items), 2500);
});

test("takes off the discount", () => {
  assert.equal(total(items, 10), 2250);
});
"""

FILES = {
    "README.md": "# Shop\n\nA shopping cart. Run its tests with `node --test`.\n",
    "package.json": '{\n  "name": "shop",\n  "type": "module"\n}\n',
    "src/cart.js": CART,
    "test/cart.test.js": TESTS,
}

SIGNATURE = "export function total(items, discountPercent = 0) {\n"
GUARD = """\
  if (!(discountPercent >= 0 && discountPercent <= 100)) {
    throw new RangeError(`A discount is 0 to 100%, not ${discountPercent}`);
  }
"""

LAST_TEST = "  assert.equal(total(items, 10), 2250);\n});\n"
NEW_TEST = """
test("rejects a discount outside 0 to 100", () => {
  for (const percent of [-1, 150, NaN]) {
    assert.throws(() => total(items, percent), RangeError);
  }
});
"""


def append(path: str, anchor: str, text: str) -> Reply:
    return call("edit", path=path, edits=[{"oldText": anchor, "newText": anchor + text}])


def progress(done: int) -> Reply:
    """Tell people that the first `done` steps are behind us."""
    texts = ["Write a test that shows the bug", "Refuse the discount, and run the tests"]
    statuses = ["done"] * done + ["active", "pending"]
    steps = [
        {"text": text, "status": status} for text, status in zip(texts, statuses, strict=False)
    ]
    return call("update_plan", steps=steps)


LOOK_AROUND = calls(
    call("read", path="src/cart.js"),
    call("read", path="test/cart.test.js"),
    call("read", path="README.md"),
    text="I'll start by reading the cart, its tests and the README.",
)

CHANGE = [
    LOOK_AROUND,
    calls(
        progress(0),
        append("test/cart.test.js", LAST_TEST, NEW_TEST),
        text="`total` takes any percentage on trust. First a test that shows the bug.",
    ),
    call("bash", command="node --test"),
    calls(
        progress(1),
        append("src/cart.js", SIGNATURE, GUARD),
        text="It fails, as it should. Now the check, written so that `NaN` is refused too.",
    ),
    call("bash", command="node --test"),
    calls(
        progress(2),
        call(
            "describe_change",
            title="Reject discounts outside 0 to 100 percent",
            body="A discount above 100% made the total negative. Now it is a `RangeError`.",
        ),
    ),
    say(
        "`total` now throws a `RangeError` unless the discount is between 0 and 100.\n\n"
        "- The new test covers -1, 150 and `NaN`. It failed before the change.\n"
        "- All three tests pass with `node --test`."
    ),
]

RULE = "A discount is 0 to 100 percent. For any other, `total` throws a `RangeError`."

FOLLOW_UP = [
    LOOK_AROUND,
    calls(
        append("README.md", "`node --test`.\n", f"\n{RULE}\n"),
        text="The check is in place, but the README does not mention it.",
    ),
    call("describe_change", title="Document the range of a discount", body=RULE),
    say("The README now says which discounts `total` accepts."),
]

NOTHING_LEFT = [LOOK_AROUND, say("The check, its test and the README are all in place.")]

PLAN = [
    LOOK_AROUND,
    say(
        "## Goal\n\n`total` refuses a discount that is not between 0 and 100 percent.\n\n"
        "## Steps\n\n"
        "1. In `test/cart.test.js`, expect a `RangeError` for -1, 150 and `NaN`.\n"
        "2. In `src/cart.js`, check the range at the start of `total`.\n\n"
        "## How to check\n\n`node --test` fails after step 1 and passes after step 2."
    ),
]
