"""One picture for each job."""
