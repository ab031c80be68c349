"""`bestk plan`: what a study will cost, from simulated ones."""
