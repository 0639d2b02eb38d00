"""The statistics of van Zuijlen et al., "Materials In Paintings (MIP)", 2021, for any subset."""
