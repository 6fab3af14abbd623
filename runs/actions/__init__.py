"""Every write to blocks and runs. The pages, the API and the admin all come through here."""
