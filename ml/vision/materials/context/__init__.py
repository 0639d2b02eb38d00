"""Which objects a picture shows, and what place, according to frozen models (section 5.2)."""
