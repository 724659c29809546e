"""From a typed message to the token ids that the encoder reads."""
