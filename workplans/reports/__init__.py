"""What people read about plans, worked out from the models. Nothing here writes, or knows of HTML."""
