"""A thin Flower server: phones check in, and signed heads go back out."""
