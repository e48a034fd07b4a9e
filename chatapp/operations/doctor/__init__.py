"""The checks of `doctor`. Each yields its findings, and asks only addresses that an admin has named."""
