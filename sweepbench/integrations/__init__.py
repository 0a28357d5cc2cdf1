"""Other people's formats and benchmarks, each in a folder of its own."""
