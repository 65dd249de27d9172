"""The steps of one run, between the survey and the completion."""
