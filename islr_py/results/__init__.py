"""What a fit says about itself, as plain values: text, tables, charts and sections."""
