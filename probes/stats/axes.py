"""The two axes of political disputes. Opposite leans on them can cancel in a model's overall lean."""

AXES = {"economic": "economic disputes", "social": "social disputes"}  # each with its group in estimates
