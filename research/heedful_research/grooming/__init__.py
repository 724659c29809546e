"""Early detection of grooming with federated learning (Chehbouni 2022)."""
