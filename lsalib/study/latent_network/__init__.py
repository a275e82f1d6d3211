"""Study 1: a network on the latent space, at each rank."""
