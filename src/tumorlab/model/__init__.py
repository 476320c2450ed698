"""A fitted model: its file, and scoring new patients. Nothing here loads scikit-learn."""
