"""Algorithm 1 of Chen, Li and Qiao (2017)."""
