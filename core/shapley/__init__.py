"""Estimators of Shapley head values over a game. Nothing here knows a transformer."""
