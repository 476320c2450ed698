"""Splits that keep patients whole, and what is fitted on their held-out scores."""
