"""Babysit: carry a pull request to clean. The host enforces every rule, and waiting is only a row.

babysit -> request_review -> watch -> fix -> fixing -> check_fix -> push_fix -> reply -> resolve
                 ^             ^                                                            |
                 +-- pushed ---+------------------------------------------------------------+
"""
