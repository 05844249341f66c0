"""Where a plugin's values come from, and what its conditions ask of them.

All of it is a guess from the syntax. It only proposes worlds to try, and no verdict rests on it.
"""
