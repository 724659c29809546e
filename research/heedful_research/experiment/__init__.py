"""What both experiments share: cached runs, and the report."""
