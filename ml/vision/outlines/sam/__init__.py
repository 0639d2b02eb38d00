"""Outlines from SAM 2, which a person can correct with clicks.

Ravi et al., "SAM 2: Segment Anything in Images and Videos", 2024.
"""
