"""`align`, and what else runs on the trellis: `fit_errors` and `sequence_loss`."""
