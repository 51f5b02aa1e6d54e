"""What lmer and glmer share."""
