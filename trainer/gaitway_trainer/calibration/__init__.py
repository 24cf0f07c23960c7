"""Finding where a room's cameras stand, from recordings of a printed board."""
