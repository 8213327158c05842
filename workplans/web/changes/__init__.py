"""The page that shows the code which a plan has changed."""
