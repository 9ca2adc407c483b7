"""From a statement to a proof."""
