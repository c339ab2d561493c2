"""Training a state recogniser on a dataset. Only this package needs PyTorch."""
