"""The built-in methods. They use only the public API, and reach the core through entry points."""
