"""Graphs, edits and the means to compute with them. Nothing here knows a file or a method."""
