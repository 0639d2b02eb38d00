"""Fits each stage's answers in the background, and acts on what that shows."""
