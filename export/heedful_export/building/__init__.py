"""From a float32 encoder and its heads to an int8 bundle."""
