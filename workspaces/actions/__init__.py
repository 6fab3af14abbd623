"""Every write to a workspace. Each action checks the actor's role and leaves an audit entry."""
