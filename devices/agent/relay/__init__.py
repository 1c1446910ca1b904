"""Makes the phones of another server appear as devices here."""
