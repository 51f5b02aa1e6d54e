"""How large an effect is: adjusted means, contrasts and average effects, on one engine."""
