"""R formulas, R's numbers and diagnostic reports for statistical learning."""
