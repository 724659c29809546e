"""A Flower app for a few organisations, each training on its own file with DP-SGD."""
