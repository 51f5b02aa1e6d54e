"""Text -> syntax tree -> terms -> Design, the replayable recipe from a table to a matrix."""
