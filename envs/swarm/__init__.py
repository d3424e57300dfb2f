"""Two equal swarms with radars, jammers and missiles, after Yang, Zhang, Ren and Tang."""
