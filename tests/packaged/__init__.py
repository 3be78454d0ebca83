"""The crate as users get it, away from the checkout."""
