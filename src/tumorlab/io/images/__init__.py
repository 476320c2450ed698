"""Image files and folders: which files are cases, and their pixels on one scale."""
