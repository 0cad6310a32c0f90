"""Documents, notes on code and lessons from fixes, brought up at the finding that they bear on."""
