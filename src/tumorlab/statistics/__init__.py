"""Performance measures and their intervals."""
