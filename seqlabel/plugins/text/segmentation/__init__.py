"""Word segmentation as labeling with the states B, M, E and S (Xue, 2003)."""
