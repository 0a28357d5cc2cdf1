"""What a secret is. Refusing to store one and redacting one both follow this definition."""
