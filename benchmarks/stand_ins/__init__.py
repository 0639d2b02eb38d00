"""Marketplaces on loopback, for the tests and the fault benchmark."""
