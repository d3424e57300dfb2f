"""Three defenders against an agile attacker among obstacles, after Fu, Xu, Zhu and Wang."""
