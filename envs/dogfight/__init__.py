"""One against one with equal aircraft and seven manoeuvres (Ou, Xu, Zhang and Luo)."""
