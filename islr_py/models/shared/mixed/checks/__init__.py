"""The checks of lmer and glmer."""
