"""The local page and the scoring API. They call the workflows, and know nothing of statistics."""
