"""Detectors of material regions, one module a method. Importing the package loads no torch."""
