"""Methods that redraw the events themselves."""
