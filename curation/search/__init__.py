"""Finding images and regions by words or by likeness, and keeping what is found."""
