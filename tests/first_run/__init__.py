"""`check` as a new user meets it, and its reports as other programs read them."""
