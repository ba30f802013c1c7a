"""An anytime search for valid labels, on the parts of any problem. It proves nothing."""
