"""How good the recommendations and their explanations are."""
