"""What a program does with its arguments."""
