"""One module per wire format. Each has the same names:

API           Pi's name for the format
PATH          a pattern for the end of its inference path
key_in        headers -> the API key, from the one header this provider reads
read          (url, body) -> the fields of a Request that depend on the format
stream        (request, answer) -> Events
error         (status, message) -> the provider's error body
stream_error  error body -> the bytes with which a stream that has begun reports it
BAD_KEY       the provider's message for an unknown key
MODELS        the body of its model list
"""

from pullsmith_demo.model.formats import anthropic, completions, google, responses

FORMATS = [anthropic, google, responses, completions]
