"""From a user's frame to a matrix of numbers and back: columns, calendar, gaps and scaling."""
