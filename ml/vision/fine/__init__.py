"""A linear classifier of regions on frozen DINOv2 features, and the cues that it goes by.

The experiments are those of van Zuijlen et al., "Materials In Paintings (MIP)", 2021.
`scoring` and `stimuli` need no torch, so the web process may import them.
"""
