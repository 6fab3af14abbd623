"""A digest passes redaction, and so shows that the agent got the very values that were stored."""

import hashlib

from tests.support.scripts import bash

DIGEST_ENV = bash('printf %s "$API_TOKEN $DATABASE_URL $COLOUR" | sha256sum')


def digest_of_env(facts):
    values = "{API_TOKEN} {DATABASE_URL} {COLOUR}".format(**facts["env"])
    return hashlib.sha256(values.encode()).hexdigest()
