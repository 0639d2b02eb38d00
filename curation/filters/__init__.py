"""Filters: one definition for addresses, the API, commands and stored exports."""
