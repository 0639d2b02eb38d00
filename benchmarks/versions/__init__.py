"""This checkout beside an earlier one."""
