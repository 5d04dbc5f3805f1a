"""The grader. Keep this file empty of imports: the sandboxed worker loads it."""
