"""Conducts one attempt of the agent from beside its sandbox, and outlives the platform's restarts.

The runner never opens a path or runs a command in the agent's tree: a symlink or a git filter
there would act with the runner's rights. All of that goes through `Jail.run`.
"""
