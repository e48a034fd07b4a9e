"""Single sign-on through OpenID Connect. Its libraries are slow to import, so they are loaded on first use."""
