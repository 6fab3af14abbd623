from django.dispatch import Signal

# Blocks name credentials and skills, but belong to `runs`, which this package may not import.
# Sent in the transaction that renames, with `actor`, `row` and `old_name`.
renamed = Signal()
