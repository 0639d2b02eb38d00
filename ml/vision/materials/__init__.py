"""A material for every pixel.

Schwartz and Nishino, "Material Recognition from Local Appearance in Global Context", 2016.
`base`, `regions` and `scoring` need no torch, so the web process may import them.
"""
