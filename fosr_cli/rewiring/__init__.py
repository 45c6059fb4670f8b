"""From checked settings through a method to the result."""
