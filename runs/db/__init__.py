"""What we need of PostgreSQL beyond the ORM."""
