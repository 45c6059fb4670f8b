"""The public functions, a module a subject. The commands call these and nothing deeper."""
