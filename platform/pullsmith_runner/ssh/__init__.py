"""Local Dev: Pi runs here with no tool of its own, and its tools act over SSH.

The other machine needs only a POSIX shell and git. This package alone uses asyncssh.
"""

import warnings

# asyncssh names DSA when it is imported, whether or not a key of that kind is ever used.
warnings.filterwarnings("ignore", "DSA is deprecated", module="asyncssh")
