"""Takes back what was imported: some images, a whole import, or a project.

`targets` says what is to go, and `rows` what goes with it. `effects` counts those rows for a
person, `starting` records their word, and `finishing` deletes the same rows a batch at a time.
"""
