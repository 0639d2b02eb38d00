"""Learns a crowd from its own answers. `replay`, `rehearse` and the site all call `fitting.fit`."""
