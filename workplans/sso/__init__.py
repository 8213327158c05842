"""Single sign-on through OpenID Connect. It is imported only on a server whose settings ask for it."""
