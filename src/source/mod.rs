//! Where IR stands in the text that it was parsed from.
