"""What a manager or a reviewer does to a running campaign."""
