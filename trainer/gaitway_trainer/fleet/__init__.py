"""A building's units, seen from the trainer: what a model carries about people, pushing it, and erasing."""
