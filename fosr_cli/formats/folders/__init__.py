"""What TU and OGB datasets share: a folder or zip of files, each with one row of numbers a line."""
