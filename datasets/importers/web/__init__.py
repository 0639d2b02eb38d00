"""Downloads: polite to the hosts, and kept off private networks where the operator wants."""
