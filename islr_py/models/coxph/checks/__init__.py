"""The assumptions of a Cox model."""
