"""Numerical routines that estimators and the audit share. None of them loads scikit-learn."""
