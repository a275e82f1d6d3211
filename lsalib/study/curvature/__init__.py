"""Study 1: whether the trained network is at a minimum."""
