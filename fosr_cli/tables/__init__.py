"""A graph as its owner lists it, and an edit spelled out in those rows."""
