"""What can be said of a graph: its gap and cuts, curvatures, resistance and distances."""
