"""The web server. An event loop does all the waiting on clients, so a slow one holds no thread."""
