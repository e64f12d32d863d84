"""One short function for each job: state the cost, call the core, name the answer.

The application serves the `jobs` of every module here, so a new job touches nothing shared.
"""
