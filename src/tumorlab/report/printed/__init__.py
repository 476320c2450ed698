"""A linear model on paper: its equation, its ratios, a points score and a nomogram."""
