"""Files and data frames to typed columns, and results back to files."""
