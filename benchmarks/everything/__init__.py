"""Every page, API call and command, at several sizes."""
