"""What both experiments share: encoders, cached runs, and the report."""

BERT, MINILM = "google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"
