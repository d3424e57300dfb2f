"""An attacker and its escort against a faster interceptor, after Chang, Li, Zhao, Du and Liu."""
