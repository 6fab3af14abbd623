"""Each module's `furnish(rows)` adds its subject's rows to `furnished_workspace()`."""
