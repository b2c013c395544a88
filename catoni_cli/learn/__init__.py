"""Learning by minimising Catoni's estimate of the loss."""
