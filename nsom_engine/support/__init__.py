"""Arrays, kernels, threads, memory and wording, for the whole engine."""
