"""Evidence about means and pairs, with no I/O."""
