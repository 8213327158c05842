"""What runs with Django, in the server's environment: the seeding, and the server with its instruments."""
