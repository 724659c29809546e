"""What a fleet of devices would learn, from the code that phones and the server run."""
