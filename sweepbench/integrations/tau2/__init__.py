"""tau2-bench: importing a domain from the user's checkout, and running its tools and reward."""
