"""An installation: its data folder, database, runtime, hosts, checks and backups."""
