"""Pretrained models that turn a box of a picture into one vector."""
