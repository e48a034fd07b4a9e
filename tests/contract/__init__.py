"""What every connector has to do. Each test runs over all of them, through real HTTP."""
