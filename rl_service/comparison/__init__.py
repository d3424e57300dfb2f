"""How strong a policy is, and which settings learn best: tournament, exploit, compare, ablate."""
