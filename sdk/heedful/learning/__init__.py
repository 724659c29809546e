"""Learning from the user's feedback: for this device at once, and for all devices privately."""
