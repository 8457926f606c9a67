"""Players that neither search nor learn: random play, the heuristic and the solver."""
