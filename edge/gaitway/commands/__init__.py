"""Recognise enrolled people by their walk, and tell the building."""
