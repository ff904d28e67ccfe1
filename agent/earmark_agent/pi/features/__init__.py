"""What earmark adds to a pi session, one module for each feature."""
