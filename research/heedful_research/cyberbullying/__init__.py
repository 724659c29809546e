"""The experiments of Samee et al. (2023): federated detection of cyberbullying in single posts."""
