"""The report on a result, as a PDF or as one HTML file."""
