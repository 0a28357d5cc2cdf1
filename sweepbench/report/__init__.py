"""Tables, HTML, comparisons and exports, read from the views."""
