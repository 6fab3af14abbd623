"""The keys that a workspace stores: what each holds, how it is sealed, and its pages and API.

What only `runs` can know about a credential comes in through `usage.py`.
"""
