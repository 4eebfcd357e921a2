"""How much each word matters, by deleting it (Kádár, Chrupała and Alishahi 2017)."""
