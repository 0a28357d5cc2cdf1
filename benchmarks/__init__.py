"""Speed and memory, measured against targets. Run each as `python -m benchmarks.NAME`."""
