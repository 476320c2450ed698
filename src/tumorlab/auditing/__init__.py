"""Finding what would inflate a result, and leaving it out."""
