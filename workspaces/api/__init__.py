"""The API's conventions, and its routes for what a workspace itself holds."""
