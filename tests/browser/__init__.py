"""A package, so that the site which these tests share stops when they are over."""
