"""Judging: what an exercise declares, its drawn cases, and the verdict on any callable."""
