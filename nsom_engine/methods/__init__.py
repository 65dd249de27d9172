"""The imputation methods. Each takes a `Job` and gives an `Estimate`."""
