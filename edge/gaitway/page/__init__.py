"""A web page that shows what a unit sees: live, or from a recording."""
