"""How well a classifier does: confusion matrices and ROC curves."""
